package behaviour

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
)

// typeOf returns the type of parameter that fills a Go type, or "".
func typeOf(t reflect.Type) Type {
	switch t {
	case reflect.TypeFor[play.Duration]():
		return TypeDuration
	case reflect.TypeFor[play.Range]():
		return TypeRange
	}
	switch t.Kind() {
	case reflect.Bool:
		return TypeBool
	case reflect.Int:
		return TypeInt
	case reflect.Float64:
		return TypeNumber
	case reflect.String:
		return TypeText
	case reflect.Struct:
		return TypeMap
	case reflect.Pointer:
		return typeOf(t.Elem())
	case reflect.Slice:
		if typeOf(t.Elem()) != "" {
			return TypeList
		}
	}
	return ""
}

// paramsOf reads a struct's tags. There is one Param for each field, in order.
func paramsOf(t reflect.Type) ([]Param, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("parameters must be a struct, not %s", t)
	}
	params := make([]Param, t.NumField())
	for i := range params {
		field := t.Field(i)
		p := Param{
			Name: field.Tag.Get("key"), Type: typeOf(field.Type), Help: field.Tag.Get("help"),
			Default: field.Tag.Get("default"), Min: field.Tag.Get("min"), Max: field.Tag.Get("max"),
		}
		if choices := field.Tag.Get("choices"); choices != "" {
			p.Choices = strings.Split(choices, ",")
		}
		if p.Name == "" || !field.IsExported() {
			return nil, fmt.Errorf("field %s must be exported and have a key tag", field.Name)
		}
		if p.Type == "" {
			return nil, fmt.Errorf("field %s is a %s: use bool, int, float64, string, play.Duration, play.Range, "+
				"or a pointer, slice or struct of those", field.Name, field.Type)
		}
		params[i] = p
	}
	return params, validate(params)
}

// decode fills a struct from a mapping and from its own defaults.
func decode(into reflect.Value, given Value, tick time.Duration) error {
	params, err := paramsOf(into.Type())
	if err != nil {
		return err
	}
	return visit(params, given, func(i int, v Value) error { return params[i].set(into.Field(i), v, tick) })
}

func (p Param) set(into reflect.Value, v Value, tick time.Duration) error {
	switch {
	case into.Kind() == reflect.Struct && p.Type == TypeMap:
		return decode(into, v, tick)
	case v.Kind == Null:
		return nil
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return p.set(into.Elem(), v, tick)
	case p.Type == TypeList:
		return p.setList(into, v, tick)
	}
	parsed, err := p.parse(v, tick)
	if err != nil {
		return err
	}
	switch p.Type {
	case TypeBool:
		into.SetBool(parsed.boolean)
	case TypeInt:
		into.SetInt(int64(parsed.integer))
	case TypeNumber:
		into.SetFloat(parsed.number)
	case TypeText:
		into.SetString(v.Text)
	case TypeDuration:
		into.Set(reflect.ValueOf(parsed.span.Low))
	case TypeRange:
		into.Set(reflect.ValueOf(parsed.span))
	}
	return nil
}

func (p Param) setList(into reflect.Value, v Value, tick time.Duration) error {
	v = p.asList(v)
	if _, err := p.parse(v, tick); err != nil {
		return err
	}
	p.Type = typeOf(into.Type().Elem())
	into.Set(reflect.MakeSlice(into.Type(), len(v.Items), len(v.Items)))
	faults := make([]error, len(v.Items))
	for i, item := range v.Items {
		if item.Kind == Null {
			faults[i] = Under(strconv.Itoa(i), errors.New("the item is empty: fill it in or remove it"))
		} else {
			faults[i] = Under(strconv.Itoa(i), p.set(into.Index(i), item, tick))
		}
	}
	return errors.Join(faults...)
}

// asList lets one word stand for a list of it, where a list is wanted.
func (p Param) asList(v Value) Value {
	if p.Type == TypeList && v.Kind == Scalar {
		return Value{Kind: List, Items: []Value{v}}
	}
	return v
}
