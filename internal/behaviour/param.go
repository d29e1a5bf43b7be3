package behaviour

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// paramsOf reads a struct's tags. There is one Key for each field, in order.
func paramsOf(t reflect.Type) ([]config.Key, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("parameters must be a struct, not %s", t)
	}
	params := []config.Key{}
	for field := range t.Fields() {
		p := config.KeyOf(field)
		params = append(params, p)
		if p.Name == "" {
			return nil, fmt.Errorf("field %s must be exported and have a key tag", field.Name)
		}
		if p.Type == "" {
			return nil, fmt.Errorf("field %s is a %s: use bool, int, float64, string, a duration, play.Range, "+
				"or a pointer, slice, map or struct of those", field.Name, field.Type)
		}
	}
	return params, validate(params)
}

// validate finds the mistakes of a behaviour's author.
func validate(params []config.Key) error {
	const anyTick = time.Second / 60
	taken := names{}
	for _, p := range params {
		err := taken.claim(p.Name)
		for _, text := range []string{p.Default, p.Min, p.Max} {
			if text != "" {
				_, fault := (config.Key{Type: p.Type}).Parse(text, anyTick)
				err = cmp.Or(err, fault)
			}
		}
		if err != nil {
			return Under(p.Name, err)
		}
	}
	return nil
}

// CheckOffers finds the mistakes of a plugin's author.
func CheckOffers(offers []Description) error {
	if len(offers) == 0 {
		return errors.New("it offers no behaviours")
	}
	taken := names{}
	for _, d := range offers {
		if err := cmp.Or(validate(d.Params), taken.claim(d.Name)); err != nil {
			return fmt.Errorf("behaviour %s: %w", units.Quote(d.Name), err)
		}
	}
	return nil
}

// names is a set of names that users can type and terminals can show.
type names map[string]bool

func (n names) claim(name string) error {
	switch {
	case name == "" || name != units.Printable(name):
		return errors.New("its name is empty or cannot be printed")
	case n[name]:
		return errors.New("its name is used twice")
	}
	n[name] = true
	return nil
}

// Decode has read go through the parameters, which may be nil, and returns
// each fault that it finds as a *ParamError.
func Decode(params *config.Value, tick time.Duration, read func(*config.Decoder, *config.Value)) error {
	d := &config.Decoder{Tick: tick, Params: true, NoKeys: "this behaviour has no parameters"}
	read(d, cmp.Or(params, new(config.Value)))
	var faults []error
	for _, f := range d.Faults {
		faults = append(faults, &ParamError{Path: f.Key, Pos: f.Pos, Err: f.Err})
	}
	return errors.Join(faults...)
}

// A ParamError blames one parameter.
type ParamError struct {
	// Path is dotted, with lists counted from 0: "steps.2.hold".
	Path string
	// Pos is zero if only the path is known.
	Pos config.Pos
	Err error
}

func (e *ParamError) Error() string {
	if e.Path == "" {
		return e.Err.Error()
	}
	return fmt.Sprintf("parameter %s: %v", units.Printable(e.Path), e.Err)
}

func (e *ParamError) Unwrap() error { return e.Err }

// Under blames err on the parameter at path.
func Under(path string, err error) error { return &ParamError{Path: path, Err: err} }

// ParamErrorf implements plugins.ParamErrorf.
func ParamErrorf(path, format string, args ...any) error {
	return Under(path, fmt.Errorf(format, args...))
}

// Faults undoes errors.Join, however deep.
func Faults(err error) (faults []error) {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || reflect.TypeOf(err) != joinType {
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		faults = append(faults, Faults(part)...)
	}
	return faults
}

// joinType tells a Join from a fmt.Errorf that wraps twice and has words of its own.
var joinType = reflect.TypeOf(errors.Join(errors.ErrUnsupported))
