package config

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
)

// A Field is a key as the tags of a struct's field declare it. That declaration
// is all that reading, writing and the schema know of a key.
//
//	key       its name
//	help      what it means
//	default   its value if it is left out; a key with none is written only if it is set
//	min, max  the limits of its value, or of each of its items
//	choices   its values, with commas between them
//	form      the Form of its value, where the Go type does not tell
//	most      the most items that it may have
type Field struct {
	Key
	Form string
	Most int
	Go   reflect.StructField
}

// A Declaration is what the tags of a struct say.
type Declaration struct {
	// Keys includes those of a field tagged `inline:""`, unless the struct itself has the same.
	Keys []Field
	// Names has the name of each key.
	Names []string
	// Name, tagged `from:"name"`, takes the name under which the block stands. A slice
	// of such structs is written as a block of names.
	Name *Field
	// Value, tagged `from:"value"`, takes a single value that stands in the block's place.
	Value *Field
	// Pos, of type Pos, takes the block's position.
	Pos *Field
}

var declarations sync.Map

// Declared reads the tags of a struct. Any other type declares nothing.
func Declared(t reflect.Type) *Declaration {
	if known, ok := declarations.Load(t); ok {
		return known.(*Declaration)
	}
	d := new(Declaration)
	if t.Kind() != reflect.Struct {
		return d
	}
	all := reflect.VisibleFields(t)
	for _, field := range all {
		most, _ := strconv.Atoi(field.Tag.Get("most"))
		f := Field{KeyOf(field), field.Tag.Get("form"), most, field}
		if f.Name != "" {
			d.Keys, d.Names = append(d.Keys, f), append(d.Names, f.Name)
		}
		switch _, inline := field.Tag.Lookup("inline"); {
		case inline:
			d.inline(field, all)
		case field.Tag.Get("from") == "name":
			d.Name = &f
		case field.Tag.Get("from") == "value":
			d.Value = &f
		case field.Type == reflect.TypeFor[Pos]() && field.Name == "Pos":
			d.Pos = &f
		}
	}
	declarations.Store(t, d)
	return d
}

func (d *Declaration) inline(field reflect.StructField, siblings []reflect.StructField) {
	for _, f := range Declared(field.Type).Keys {
		if !slices.ContainsFunc(siblings, func(other reflect.StructField) bool { return other.Tag.Get("key") == f.Name }) {
			f.Go.Index = slices.Concat(field.Index, f.Go.Index)
			d.Keys, d.Names = append(d.Keys, f), append(d.Names, f.Name)
		}
	}
}

// KeyOf reads a field's tags. It leaves Name empty if users cannot set the field,
// and Type if nothing fills it.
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
