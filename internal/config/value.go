// Package config holds settings as users wrote them, and decodes them strictly.
//
// Profiles, networks, drivers' options and behaviours' parameters are all
// trees of Values, which keep every line number and spelling. A Decoder reads
// such a tree, and carries on past a fault so that the user is told of all.
package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Pos is where something was written.
type Pos struct {
	// Source is a file's name, or a flag or variable as it was typed.
	Source string
	// Line counts from 1. It is 0 where there is no line to point to.
	Line int
}

// String gives "file:line", or the source alone.
func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return units.Printable(p.Source)
	case p.Source == "":
		return fmt.Sprintf("line %d", p.Line)
	}
	return fmt.Sprintf("%s:%d", units.Printable(p.Source), p.Line)
}

// Kind tells the shape of a Value.
type Kind int

// The shapes of a Value.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Value is a setting, or a tree of them. Values are shared, so they are
// never changed once made. The methods that only look take a nil Value too.
type Value struct {
	Kind Kind
	// Key is set on the items of a Map.
	Key string
	// Text is a Scalar's spelling, without quotes.
	Text  string
	Items []*Value
	Pos   Pos
	// Quoted marks a Scalar that is text even if it looks like a number.
	Quoted bool
	// Overrides marks what came from a flag or a variable.
	Overrides bool
}

// Block makes a Map of items that have their keys.
func Block(items ...*Value) *Value { return &Value{Kind: Map, Items: items} }

// Bare makes a Scalar that is a number or a boolean if it looks like one.
func Bare(text string) *Value { return &Value{Kind: Scalar, Text: text} }

// Text makes a Scalar that is text whatever it looks like.
func Text(text string) *Value { return &Value{Kind: Scalar, Text: text, Quoted: true} }

// As returns v under another key.
func (v *Value) As(key string) *Value {
	renamed := *v
	renamed.Key = key
	return &renamed
}

// All returns v's items.
func (v *Value) All() []*Value {
	if v == nil {
		return nil
	}
	return v.Items
}

// Keys names v's items. Those of a List are numbered from 0.
func (v *Value) Keys() []string {
	keys := make([]string, len(v.All()))
	for i, item := range v.All() {
		keys[i] = item.Key
		if v.Kind == List {
			keys[i] = strconv.Itoa(i)
		}
	}
	return keys
}

// Index finds a name as it is written or else, if that leaves no doubt, in
// another case or with other hyphens. It returns -1 if there is none.
func Index(names []string, written string) int {
	if i := slices.Index(names, written); i >= 0 {
		return i
	}
	folded := units.Fold(written)
	alike := func(name string) bool { return units.Fold(name) == folded }
	if i := slices.IndexFunc(names, alike); !slices.ContainsFunc(names[i+1:], alike) {
		return i
	}
	return -1
}

// Item finds an item of v as Index does, or gives nil.
func (v *Value) Item(key string) *Value {
	if i := Index(v.Keys(), key); i >= 0 {
		return v.Items[i]
	}
	return nil
}

// At follows a dotted key down from v, and gives nil if it leads nowhere.
func (v *Value) At(dotted string) *Value {
	for key := range strings.SplitSeq(dotted, ".") {
		v = v.Item(key)
	}
	return v
}

// Locate gives the position of a dotted key, or else of the last value on the
// way to it.
func (v *Value) Locate(dotted string) (pos Pos) {
	for v != nil {
		if item := v.Item(dotted); item != nil { // a key may have dots
			return item.Pos
		}
		key, rest, _ := strings.Cut(dotted, ".")
		pos, v, dotted = v.Pos, v.Item(key), rest
	}
	return pos
}

// WithAt returns a copy of v in which item stands at i, or last if i is -1.
func (v *Value) WithAt(i int, item *Value) *Value {
	changed := *v
	changed.Items = slices.Clone(v.Items)
	if i < 0 {
		changed.Items = append(changed.Items, item)
	} else {
		changed.Items[i] = item
	}
	return &changed
}

// With returns a copy of the Map v that has item under its key.
func (v *Value) With(item *Value) *Value { return v.WithAt(Index(v.Keys(), item.Key), item) }

// Without returns a copy of the Map v that lacks key.
func (v *Value) Without(key string) *Value {
	changed, unwanted := *v, v.Item(key)
	changed.Items = slices.DeleteFunc(slices.Clone(v.Items), func(item *Value) bool { return item == unwanted })
	return &changed
}

// Over lays v on base: blocks merge key by key, and all else replaces.
func (v *Value) Over(base *Value) *Value {
	if base == nil || base.Kind != Map || v.Kind == Scalar || v.Kind == List {
		return v
	}
	merged, keys := *v, base.Keys()
	merged.Kind, merged.Items = Map, slices.Clone(base.Items)
	for _, item := range v.Items {
		if i := Index(keys, item.Key); i >= 0 && merged.Items[i] == base.Items[i] {
			merged.Items[i] = item.Over(base.Items[i])
		} else {
			merged.Items = append(merged.Items, item)
		}
	}
	return &merged
}

// Describe names v in a message.
func (v *Value) Describe() string {
	return [...]string{Null: "nothing", Scalar: units.Quote(v.Text), List: "a list", Map: "a block of keys"}[v.Kind]
}

// Join adds a key to a dotted path.
func Join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
