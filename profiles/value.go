package profiles

import (
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
)

// A Pos is where something was written.
type Pos struct {
	// Source is a file's name, or a flag or variable as it was typed.
	Source string
	// Line counts from 1. It is 0 where there is no line to point to.
	Line int
}

// String gives "file:line", or the source alone.
func (p Pos) String() string { return config.Pos(p).String() }

// Kind tells the shape of a Value.
type Kind int

// The shapes of a Value.
const (
	Null   = Kind(config.Null)
	Scalar = Kind(config.Scalar)
	List   = Kind(config.List)
	Map    = Kind(config.Map)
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

	// source is nil for a Value that was made by hand.
	source *config.Value
}

// MarshalJSON writes v with its keys in their order and spelling.
func (v *Value) MarshalJSON() ([]byte, error) { return syntax.JSON(v.tree()), nil }

func (v *Value) tree() *config.Value {
	if v == nil {
		return nil
	} else if v.source != nil {
		return v.source
	}
	tree := &config.Value{Kind: config.Kind(v.Kind), Key: v.Key, Text: v.Text, Pos: config.Pos(v.Pos)}
	for _, item := range v.Items {
		tree.Items = append(tree.Items, item.tree())
	}
	return tree
}

// newValue copies a tree, since config.Value is not promised to others.
func newValue(tree *config.Value) *Value {
	v := &Value{Kind: Kind(tree.Kind), Key: tree.Key, Text: tree.Text, Pos: Pos(tree.Pos), source: tree}
	for _, item := range tree.Items {
		v.Items = append(v.Items, newValue(item))
	}
	return v
}
