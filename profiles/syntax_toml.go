package profiles

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A tomlBuilder assembles a tree from TOML's headers and dotted keys.
type tomlBuilder struct {
	*document
	children map[tomlSlot]*Value
	depth    map[*Value]int
	// declared marks the tables that have had a header or were written inline.
	declared map[*Value]bool
}

type tomlSlot struct {
	table *Value
	key   string
}

func (d *document) parseTOML() (*Value, error) {
	b := tomlBuilder{d, map[tomlSlot]*Value{}, map[*Value]int{}, map[*Value]bool{}}
	root := &Value{Kind: Map, Pos: d.atLine(1)}
	table := root
	var parser unstable.Parser
	parser.Reset(d.text)
	for parser.NextExpression() {
		var err error
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			err = b.keyValue(table, expression)
		} else {
			table, err = b.header(root, expression)
		}
		if err != nil {
			return nil, err
		}
	}
	if fault, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		// Highlight is a slice of the text, so its capacity tells its offset.
		pos := d.atOffset(cap(d.text) - cap(fault.Highlight))
		if strings.Contains(fault.Message, "nest") {
			return nil, tooDeep(pos)
		}
		return nil, problemAt(pos, `not valid TOML: %s: text, and values with a unit, go in straight quotes, as in duration = "30s"`,
			units.Printable(fault.Message))
	}
	return root, parser.Error()
}

// descend follows all but the last part of a dotted key, making tables on the
// way. It returns the table reached and a Null that holds the last part.
func (b tomlBuilder) descend(table *Value, expression *unstable.Node) (parent, last *Value, err error) {
	for parts := expression.Key(); parts.Next(); {
		part := parts.Node()
		last = &Value{Key: string(part.Data), Pos: b.atOffset(int(part.Raw.Offset))}
		if parts.IsLast() {
			break
		}
		next := b.children[tomlSlot{table, last.Key}]
		if next != nil && next.Kind == List && len(next.Items) > 0 && !b.declared[next] {
			next = next.Items[len(next.Items)-1]
		}
		if next == nil || next.Kind != Map {
			next, last.Kind = last, Map
			if err := b.attach(table, next); err != nil {
				return nil, nil, err
			}
		}
		table = next
	}
	return table, last, nil
}

// attach puts item, whose Kind is set, into a table or array.
func (b tomlBuilder) attach(parent, item *Value) error {
	if item.Kind != Scalar {
		if b.depth[item] = b.depth[parent] + 1; b.depth[item] >= maxDepth {
			return tooDeep(item.Pos)
		}
	}
	if parent.Kind == Map {
		slot := tomlSlot{parent, item.Key}
		if first := b.children[slot]; first != nil {
			b.problems.addRepeat(item, first)
			return nil
		}
		b.children[slot] = item
	}
	parent.Items = append(parent.Items, item)
	return nil
}

// header opens [a.table] or the next [[a.list]], and returns it.
func (b tomlBuilder) header(root *Value, expression *unstable.Node) (*Value, error) {
	parent, last, err := b.descend(root, expression)
	if err != nil {
		return nil, err
	}
	if last.Kind = Map; expression.Kind == unstable.ArrayTable {
		last.Kind = List
	}
	opened := b.children[tomlSlot{parent, last.Key}]
	if opened == nil || opened.Kind != last.Kind || b.declared[opened] {
		opened = last
		if err := b.attach(parent, opened); err != nil {
			return nil, err
		}
	}
	if opened.Kind == List {
		table := &Value{Kind: Map, Pos: last.Pos}
		return table, b.attach(opened, table)
	}
	b.declared[opened] = true
	return opened, nil
}

func (b tomlBuilder) keyValue(table *Value, expression *unstable.Node) error {
	parent, last, err := b.descend(table, expression)
	if err != nil {
		return err
	}
	return b.value(parent, last, expression.Value())
}

// value makes v what node says, and attaches it to parent.
func (b tomlBuilder) value(parent, v *Value, node *unstable.Node) error {
	switch node.Kind {
	case unstable.Array:
		v.Kind = List
	case unstable.InlineTable:
		v.Kind = Map
	default:
		v.Kind, v.Text, v.quoted = Scalar, string(node.Data), node.Kind == unstable.String
		return b.attach(parent, v)
	}
	b.declared[v] = true
	err := b.attach(parent, v)
	for children := node.Children(); err == nil && children.Next(); {
		child := children.Node()
		if v.Kind == Map {
			err = b.keyValue(v, child)
			continue
		}
		item := &Value{Pos: v.Pos}
		if child.Raw.Length > 0 {
			item.Pos = b.atOffset(int(child.Raw.Offset))
		}
		err = b.value(v, item, child)
	}
	return err
}
