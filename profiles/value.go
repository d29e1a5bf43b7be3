package profiles

import (
	"fmt"
	"slices"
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
	if p.Line == 0 {
		return units.Printable(p.Source)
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

// A Value is a part of a profile as it was written, whatever the format.
// Values are shared, so they are never changed once made.
type Value struct {
	Kind Kind
	// Key is set on the items of a Map.
	Key string
	// Text is a Scalar's spelling, without quotes.
	Text  string
	Items []*Value
	Pos   Pos

	// quoted marks a Scalar that is text even if it looks like a number.
	quoted bool
	// overrides marks what came from a flag or a variable.
	overrides bool
}

func scalar(text string) *Value { return &Value{Kind: Scalar, Text: text} }

func quotedScalar(text string) *Value { return &Value{Kind: Scalar, Text: text, quoted: true} }

// as returns v under another key.
func (v *Value) as(key string) *Value {
	renamed := *v
	renamed.Key = key
	return &renamed
}

// items is v.Items, for a v that may be nil.
func (v *Value) items() []*Value {
	if v == nil {
		return nil
	}
	return v.Items
}

func (v *Value) keys() []string {
	keys := make([]string, len(v.items()))
	for i, item := range v.items() {
		keys[i] = item.Key
	}
	return keys
}

// index finds a Map's item by its key in any spelling, or gives -1.
func (v *Value) index(key string) int {
	if exact := slices.Index(v.keys(), key); exact >= 0 {
		return exact
	}
	folded := units.Fold(key)
	return slices.IndexFunc(v.items(), func(item *Value) bool { return units.Fold(item.Key) == folded })
}

// item finds a Map's item by its key in any spelling, or gives nil.
func (v *Value) item(key string) *Value {
	if i := v.index(key); i >= 0 {
		return v.Items[i]
	}
	return nil
}

// over lays v on base: blocks merge key by key, and all else replaces.
func (v *Value) over(base *Value) *Value {
	if base == nil || base.Kind != Map || v.Kind != Map {
		return v
	}
	merged := *v
	merged.Items = slices.Clone(base.Items)
	for _, item := range v.Items {
		if i := base.index(item.Key); i >= 0 && merged.Items[i] == base.Items[i] {
			merged.Items[i] = item.over(base.Items[i])
		} else {
			merged.Items = append(merged.Items, item)
		}
	}
	return &merged
}

// at follows a dotted key down from v, and gives nil if it leads nowhere.
func (v *Value) at(dotted string) *Value {
	for key := range strings.SplitSeq(dotted, ".") {
		i := v.index(key)
		if i < 0 {
			return nil
		}
		v = v.Items[i]
	}
	return v
}

// withItem returns a copy of v in which item stands at i, or last if i is -1.
func (v *Value) withItem(i int, item *Value) *Value {
	changed := *v
	changed.Items = slices.Clone(v.Items)
	if i < 0 {
		changed.Items = append(changed.Items, item)
	} else {
		changed.Items[i] = item
	}
	return &changed
}

// firstOverride finds a part of v that came from a flag or a variable, or nil.
func (v *Value) firstOverride() *Value {
	if v.overrides {
		return v
	}
	for _, item := range v.Items {
		if found := item.firstOverride(); found != nil {
			return found
		}
	}
	return nil
}

// describe names v in a message.
func (v *Value) describe() string {
	switch v.Kind {
	case Scalar:
		return units.Quote(v.Text)
	case List:
		return "a list"
	case Map:
		return "a block of keys"
	default:
		return "nothing"
	}
}

// without returns a copy of the Map v that lacks key.
func (v *Value) without(key string) *Value {
	changed := *v
	if i := v.index(key); i >= 0 {
		changed.Items = slices.Concat(v.Items[:i], v.Items[i+1:])
	}
	return &changed
}
