package config

import (
	"cmp"
	"reflect"
	"strconv"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Struct fills the struct that into points to, as its Fields say. What v leaves
// out, or has a fault in, gets its default, or else stays. A *Value takes v's own.
func (d *Decoder) Struct(into any, v *Value, path string) {
	d.set(reflect.ValueOf(into).Elem(), Field{}, cmp.Or(v, new(Value)), path)
}

func (d *Decoder) set(into reflect.Value, f Field, v *Value, path string) {
	t := into.Type()
	f.Type = typeOf(t)
	switch form := d.Forms[f.Form]; {
	case f.Most > 0 && len(v.Items) > f.Most:
		d.Add(v.Items[f.Most].Pos, path, "%s items are above the limit of %s", units.Number(float64(len(v.Items))), units.Number(float64(f.Most)))
	case form.of == t:
		form.read(d, into, f.Key, v, path)
	case t == reflect.TypeFor[*Value]():
		into.Set(reflect.ValueOf(v))
	case t == reflect.TypeFor[time.Duration]():
		Read(d, into.Addr().Interface().(*time.Duration), f.parseDuration, v, path)
	case t.Kind() == reflect.Pointer:
		into.Set(reflect.New(t.Elem()))
		d.set(into.Elem(), f, v, path)
	case f.Type == "":
		d.Add(v.Pos, path, "this key is declared as %s, which a profile cannot hold", t)
	case t.Kind() == reflect.Slice:
		d.setSlice(into, Field{Key: f.Key, Form: f.Form}, v, path)
	case t.Kind() == reflect.Map:
		into.Set(reflect.MakeMap(t)) // the default map may be shared
		for item, path := range d.Named(v, path) {
			element := reflect.New(t.Elem()).Elem()
			d.set(element, f, item, path)
			into.SetMapIndex(reflect.ValueOf(item.Key).Convert(t.Key()), element)
		}
	case f.Type == TypeMap:
		d.setStruct(into, v, path)
	default:
		var parsed any
		Read(d, &parsed, f.Parse, v, path)
		if parsed != nil {
			into.Set(reflect.ValueOf(parsed).Convert(t))
		}
	}
}

func (d *Decoder) setSlice(into reflect.Value, each Field, v *Value, path string) {
	into.Set(reflect.MakeSlice(into.Type(), 0, len(v.Items)))
	next := func() reflect.Value {
		into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
		return into.Index(into.Len() - 1)
	}
	if Declared(into.Type().Elem()).Name != nil {
		for item, path := range d.Named(v, path) {
			d.set(next(), each, item, path)
		}
		return
	}
	for i, item := range d.List(v, path) {
		path := Join(path, strconv.Itoa(i))
		if item.Kind == Null && d.Params {
			d.Add(item.Pos, path, emptyItem)
		} else {
			d.set(next(), each, item, path)
		}
	}
}

func (d *Decoder) setStruct(into reflect.Value, v *Value, path string) {
	declared := Declared(into.Type())
	if declared.Name != nil {
		into.FieldByIndex(declared.Name.Go.Index).SetString(v.Key)
	}
	if declared.Pos != nil {
		into.FieldByIndex(declared.Pos.Go.Index).Set(reflect.ValueOf(v.Pos))
	}
	if f := declared.Value; f != nil && (v.Kind != Map || f.Name == "") {
		d.setField(into, *f, v, v, path)
		return
	}
	for i, item := range d.Block(v, path, declared.Names) {
		// A block that is left out may have defaults of its own.
		if f := &declared.Keys[i]; item != nil || f.Default != "" || f.Type == TypeMap && f.Go.Type.Kind() == reflect.Struct {
			d.setField(into, *f, item, v, Join(path, f.Name))
		}
	}
}

// setField reads the item of a block, which is nil if it was left out.
func (d *Decoder) setField(into reflect.Value, f Field, item, block *Value, path string) {
	field, err := into.FieldByIndexErr(f.Go.Index)
	if err != nil && item != nil {
		d.Add(item.Pos, path, "%w", err)
	}
	if err != nil {
		return
	}
	before := len(d.Faults)
	if usual := f.DefaultValue(block.Pos); usual != nil {
		d.set(field, f, usual, path)
	} else if item == nil && Declared(field.Type()).Value == nil {
		d.setStruct(field, &Value{Pos: block.Pos}, path)
	}
	if item != nil {
		d.Faults = d.Faults[:before] // A default may be out of its limits at this tick.
		d.set(field, f, item, path)
	}
}
