package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These keep variables that are doubled in a loop from filling the memory.
const (
	maxValueBytes = 1024
	maxFields     = 2000
)

// notKnown stands for the output of a command, or for any expansion but the simplest.
const notKnown = "$(…)"

// variables has the values that a script's text alone decides. One that it does
// not stays as "$NAME", which does for a device, and is refused as a time.
type variables map[string]string

func (v variables) assign(assignments []*syntax.Assign) {
	for _, a := range assignments {
		switch {
		case a.Name == nil || a.Naked:
		case a.Array != nil || a.Index != nil:
			v.forget(a)
		case a.Append:
			v[a.Name.Value] = bounded(v[a.Name.Value] + v.expand(a.Value))
		default:
			v[a.Name.Value] = v.expand(a.Value)
		}
	}
}

func (v variables) forget(a *syntax.Assign) {
	if a.Name != nil {
		v[a.Name.Value] = "$" + a.Name.Value
	}
}

// follow forgets the variables that a command sets to what the text does not tell.
func (v variables) follow(words []string) {
	var names []string
	switch words[0] {
	case "read", "unset":
		names = words[1:]
	case "shift":
		names = parameters
	}
	for _, name := range names {
		if _, set := v[name]; set {
			v[name] = "$" + name
		}
	}
}

// parameters are a function's arguments: all together, and one by one.
var parameters = strings.Fields("@ * 1 2 3 4 5 6 7 8 9")

func (v variables) pass(arguments []string) {
	all := bounded(strings.Join(arguments, " "))
	values := slices.Concat([]string{all, all}, arguments, make([]string, len(parameters)))
	for i, name := range parameters {
		v[name] = values[i]
	}
}

// save returns a function that puts a variable back as it is now.
func (v variables) save(name string) (restore func()) {
	if value, set := v[name]; set {
		return func() { v[name] = value }
	}
	return func() { delete(v, name) }
}

// fields parts words at spaces, quoted or not: none of tc's has any.
func (v variables) fields(words []*syntax.Word) (fields []string) {
	for _, word := range words {
		fields = append(fields, strings.Fields(v.expand(word))...)
		if len(fields) > maxFields {
			return append(fields, notKnown)
		}
	}
	return fields
}

func (v variables) expand(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var text string
	for _, part := range word.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text += p.Value
		case *syntax.SglQuoted:
			text += p.Value
		case *syntax.DblQuoted:
			text += v.expand(&syntax.Word{Parts: p.Parts})
		case *syntax.ParamExp:
			text += v.parameter(p)
		default:
			text += notKnown
		}
		text = bounded(text)
	}
	return text
}

func (v variables) parameter(p *syntax.ParamExp) string {
	if p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil {
		return notKnown
	}
	name := p.Param.Value
	value, set := v[name]
	if p.Exp == nil {
		if !set {
			return "$" + name
		}
		return value
	}
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
		return cmp.Or(value, v.expand(p.Exp.Word))
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		v[name] = cmp.Or(value, v.expand(p.Exp.Word))
		return v[name]
	default:
		return notKnown
	}
}

func bounded(value string) string {
	if len(value) > maxValueBytes {
		return notKnown
	}
	return value
}
