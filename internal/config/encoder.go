package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// An Encoder turns what a Decoder has filled back into Values.
type Encoder struct {
	Tick  time.Duration
	Forms Forms
	// Path spells the path of a file for where the Values will be read.
	Path func(string) string
}

// Struct gives the block of a struct's keys.
func (e *Encoder) Struct(from any) *Value { return e.value(reflect.ValueOf(from), Field{}) }

// value gives nil for what is to be left out.
func (e *Encoder) value(from reflect.Value, f Field) *Value {
	if form := e.Forms[f.Form]; form.of == from.Type() && form.write != nil {
		return form.write(e, from)
	}
	switch value := from.Interface().(type) {
	case *Value:
		return value
	case time.Duration:
		if value%time.Microsecond != 0 && value%e.Tick == 0 {
			return Bare(fmt.Sprintf("%d ticks", value/e.Tick))
		}
		return Bare(units.FormatDuration(value))
	case float64:
		return Bare(units.FormatFloat(value))
	}
	switch from.Kind() {
	case reflect.Pointer:
		return e.value(from.Elem(), f)
	case reflect.String:
		return Text(from.String())
	case reflect.Struct:
		return e.block(from)
	case reflect.Slice:
		list := &Value{Kind: List}
		if Declared(from.Type().Elem()).Name != nil {
			list.Kind = Map
		}
		for _, item := range from.Seq2() {
			list.Items = append(list.Items, e.value(item, f))
		}
		return list
	case reflect.Map:
		block := &Value{Kind: Map}
		for name, item := range from.Seq2() {
			block.Items = append(block.Items, e.value(item, f).As(name.String()))
		}
		slices.SortFunc(block.Items, func(a, b *Value) int { return strings.Compare(a.Key, b.Key) })
		return block
	}
	return Bare(fmt.Sprint(from))
}

func (e *Encoder) block(from reflect.Value) *Value {
	declared, block := Declared(from.Type()), &Value{Kind: Map}
	for _, f := range declared.Keys {
		field := from.FieldByIndex(f.Go.Index)
		isEmpty := field.IsZero() || (field.Kind() == reflect.Slice || field.Kind() == reflect.Map) && field.Len() == 0
		if isEmpty && f.Default == "" {
			continue
		}
		item := e.value(field, f)
		if item != nil && (field.Kind() != reflect.Struct || item.Kind != Map || len(item.Items) > 0) {
			block.Items = append(block.Items, item.As(f.Name))
		}
	}
	if f := declared.Value; f != nil && (f.Name == "" || slices.Equal(block.Keys(), []string{f.Name})) {
		block = e.value(from.FieldByIndex(f.Go.Index), *f)
	}
	if declared.Name != nil {
		block.Key = from.FieldByIndex(declared.Name.Go.Index).String()
	}
	return block
}
