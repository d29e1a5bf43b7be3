package config

import (
	"cmp"
	"reflect"
)

// A Form is a way to spell a value that its Go type does not tell, such as a share.
type Form struct {
	of    reflect.Type
	read  func(d *Decoder, into reflect.Value, key Key, v *Value, path string)
	write func(e *Encoder, from reflect.Value) *Value
}

// Forms has them by the names that fields' tags give.
type Forms map[string]Form

// NewForm makes the form of a T. If write is nil, a T is written as any is.
func NewForm[T any](read func(d *Decoder, into *T, v *Value, path string), write func(*Encoder, T) *Value) Form {
	form := Form{of: reflect.TypeFor[T]()}
	form.read = func(d *Decoder, into reflect.Value, _ Key, v *Value, path string) {
		read(d, into.Addr().Interface().(*T), v, path)
	}
	if write != nil {
		form.write = func(e *Encoder, from reflect.Value) *Value { return write(e, from.Interface().(T)) }
	}
	return form
}

// Parsed makes the form of a single value.
func Parsed[T any](parse Parser[T]) Form {
	return NewForm(func(d *Decoder, into *T, v *Value, path string) { Read(d, into, parse, v, path) }, nil)
}

// Quantity makes the form of a single value that its key's limits hold for.
func Quantity[T cmp.Ordered](parse Parser[T], format func(T) string) Form {
	form := NewForm(nil, func(_ *Encoder, value T) *Value { return Bare(format(value)) })
	form.read = func(d *Decoder, into reflect.Value, key Key, v *Value, path string) {
		Read(d, into.Addr().Interface().(*T), within(key, parse), v, path)
	}
	return form
}
