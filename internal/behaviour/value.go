package behaviour

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/units"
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
	for i, item := range v.Items {
		name := item.Key
		if v.Kind == List {
			name = strconv.Itoa(i)
		}
		if rest, ok := strings.CutPrefix(path+".", name+"."); ok {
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

// Under puts name in front of the path that err blames.
func Under(name string, err error) error {
	if inner, ok := err.(*ParamError); ok { //nolint:errorlint // unwrapping would lose the wrapper's words
		return &ParamError{Path: name + "." + inner.Path, Err: inner.Err}
	}
	return &ParamError{Path: name, Err: err}
}
