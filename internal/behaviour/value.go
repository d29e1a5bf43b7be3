package behaviour

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Kind tells what shape a Value has.
type Kind uint8

// The shapes of a Value.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Value is a parameter, or a tree of them, as the user wrote it.
type Value struct {
	Kind Kind
	// Key is the value's name in the Map that holds it.
	Key string
	// Text is a Scalar's spelling.
	Text string
	// Items holds a List's or Map's values, in the order written.
	Items []Value
	// Pos is where the user wrote it, such as "profile.yaml:12".
	Pos string
}

// Locate returns the position of the value at a dotted path, or else of the
// last value on the way there that has one.
func (v Value) Locate(path string) string {
	path = units.Fold(path)
	for i, item := range v.Items {
		name := item.Key
		if v.Kind == List {
			name = strconv.Itoa(i)
		}
		if rest, ok := strings.CutPrefix(path+".", units.Fold(name)+"."); ok {
			if pos := item.Locate(strings.TrimSuffix(rest, ".")); pos != "" {
				return pos
			}
		}
	}
	return v.Pos
}

// A ParamError blames one parameter.
type ParamError struct {
	// Path is dotted, with lists counted from 0: "steps.2.hold".
	Path string
	Err  error
}

func (e *ParamError) Error() string {
	return fmt.Sprintf("parameter %s: %v", units.Printable(e.Path), e.Err)
}

func (e *ParamError) Unwrap() error { return e.Err }

// Under puts name in front of the path that each of err's Faults blames.
func Under(name string, err error) error {
	faults := Faults(err)
	for i, fault := range faults {
		if inner, ok := fault.(*ParamError); ok { //nolint:errorlint // unwrapping would lose the wrapper's words
			faults[i] = &ParamError{Path: name + "." + inner.Path, Err: inner.Err}
		} else {
			faults[i] = &ParamError{Path: name, Err: fault}
		}
	}
	return errors.Join(faults...)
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
