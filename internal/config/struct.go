package config

import (
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
)

var (
	typesByName = map[reflect.Type]Type{
		reflect.TypeFor[time.Duration](): TypeDuration, reflect.TypeFor[play.Duration](): TypeDuration, reflect.TypeFor[play.Range](): TypeRange,
	}
	typesByKind = map[reflect.Kind]Type{
		reflect.Bool: TypeBool, reflect.Int: TypeInt, reflect.Float64: TypeNumber, reflect.String: TypeText, reflect.Struct: TypeMap,
	}
)

// typeOf returns the Type that fills a Go type, or "".
func typeOf(t reflect.Type) Type {
	switch kind := t.Kind(); {
	case typesByName[t] != "":
		return typesByName[t]
	case kind == reflect.Pointer:
		return typeOf(t.Elem())
	case kind == reflect.Slice && typeOf(t.Elem()) != "":
		return TypeList
	case kind == reflect.Map && t.Key().Kind() == reflect.String && typeOf(t.Elem()) != "":
		return TypeMap
	}
	return typesByKind[t.Kind()]
}

// KeyOf reads a field's tags: key, help, default, min, max and choices. It
// leaves Name empty if users cannot set the field, and Type if nothing fills it.
func KeyOf(field reflect.StructField) Key {
	tag := field.Tag.Get
	key := Key{Type: typeOf(field.Type), Help: tag("help"), Default: tag("default"), Min: tag("min"), Max: tag("max")}
	if field.IsExported() {
		key.Name = tag("key")
	}
	if tag("choices") != "" {
		key.Choices = strings.Split(tag("choices"), ",")
	}
	return key
}

// Struct fills the struct that into points to, as its fields' tags say. What v
// leaves out gets its default tag, or else stays. A *Value takes v's own.
func (d *Decoder) Struct(into any, v *Value, path string) {
	d.set(reflect.ValueOf(into).Elem(), Key{}, v, path)
}

func (d *Decoder) set(into reflect.Value, key Key, v *Value, path string) {
	switch key.Type = typeOf(into.Type()); {
	case key.Type == "":
		d.Add(v.Pos, path, "this key is declared as %s, which a profile cannot hold", into.Type())
	case into.Type() == reflect.TypeFor[*Value]():
		into.Set(reflect.ValueOf(v))
	case into.Type() == reflect.TypeFor[time.Duration]():
		Read(d, into.Addr().Interface().(*time.Duration), key.parseDuration, v, path)
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.set(into.Elem(), key, v, path)
	case into.Kind() == reflect.Slice:
		d.setList(into, key, d.List(v, path), path)
	case into.Kind() == reflect.Map:
		into.Set(reflect.MakeMap(into.Type())) // the default map may be shared
		for item, path := range d.Named(v, path) {
			element := reflect.New(into.Type().Elem()).Elem()
			d.set(element, key, item, path)
			into.SetMapIndex(reflect.ValueOf(item.Key).Convert(into.Type().Key()), element)
		}
	case key.Type == TypeMap:
		d.setFields(into, v, path)
	default:
		var parsed any
		if Read(d, &parsed, key.Parse, v, path); parsed != nil {
			into.Set(reflect.ValueOf(parsed).Convert(into.Type()))
		}
	}
}

func (d *Decoder) setList(into reflect.Value, key Key, items []*Value, path string) {
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if path := Join(path, strconv.Itoa(i)); item.Kind == Null && d.Params {
			d.Add(item.Pos, path, emptyItem)
		} else {
			d.set(into.Index(i), key, item, path)
		}
	}
}

func (d *Decoder) setFields(into reflect.Value, v *Value, path string) {
	var keys []Key
	var fields []reflect.Value
	for _, field := range reflect.VisibleFields(into.Type()) {
		if key := KeyOf(field); key.Name != "" {
			if value, err := into.FieldByIndexErr(field.Index); err == nil {
				keys, fields = append(keys, key), append(fields, value)
			}
		}
	}
	for i, item := range d.Given(v, path, keys) {
		if path := Join(path, keys[i].Name); item != nil {
			d.set(fields[i], keys[i], item, path)
		} else if keys[i].Type == TypeMap && fields[i].Kind() == reflect.Struct {
			d.setFields(fields[i], &Value{Pos: v.Pos}, path) // for its own defaults
		}
	}
}
