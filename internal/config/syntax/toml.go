package syntax

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// A tomlBuilder assembles a tree from TOML's headers and dotted keys.
type tomlBuilder struct {
	*document
	children map[tomlSlot]*config.Value
	depth    map[*config.Value]int
	// declared marks the tables that have had a header or were written inline.
	declared map[*config.Value]bool
}

type tomlSlot struct {
	table *config.Value
	key   string
}

func (d *document) parseTOML() (*config.Value, error) {
	b := tomlBuilder{d, map[tomlSlot]*config.Value{}, map[*config.Value]int{}, map[*config.Value]bool{}}
	root := &config.Value{Kind: config.Map, Pos: d.atLine(1)}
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
		return nil, config.FaultAt(pos, `%w TOML: %s: text, and values with a unit, go in straight quotes, as in duration = "30s"`,
			errNotValid, units.Printable(fault.Message))
	}
	return root, parser.Error()
}

// descend follows all but the last part of a dotted key, making tables on the
// way. It returns the table reached and a Null that holds the last part.
func (b tomlBuilder) descend(table *config.Value, expression *unstable.Node) (parent, last *config.Value, err error) {
	for parts := expression.Key(); parts.Next(); {
		part := parts.Node()
		last = &config.Value{Key: string(part.Data), Pos: b.atOffset(int(part.Raw.Offset))}
		if parts.IsLast() {
			break
		}
		next := b.children[tomlSlot{table, last.Key}]
		if next != nil && next.Kind == config.List && len(next.Items) > 0 && !b.declared[next] {
			next = next.Items[len(next.Items)-1]
		}
		if next == nil || next.Kind != config.Map {
			next, last.Kind = last, config.Map
			if err := b.attach(table, next); err != nil {
				return nil, nil, err
			}
		}
		table = next
	}
	return table, last, nil
}

// attach puts item, whose Kind is set, into a table or array.
func (b tomlBuilder) attach(parent, item *config.Value) error {
	if item.Kind != config.Scalar {
		b.depth[item] = b.depth[parent] + 1
		if b.depth[item] >= MaxDepth {
			return tooDeep(item.Pos)
		}
	}
	if parent.Kind == config.Map {
		slot := tomlSlot{parent, item.Key}
		if first := b.children[slot]; first != nil {
			b.faults.AddRepeat(item, first)
			return nil
		}
		b.children[slot] = item
	}
	parent.Items = append(parent.Items, item)
	return nil
}

// header opens [a.table] or the next [[a.list]], and returns it.
func (b tomlBuilder) header(root *config.Value, expression *unstable.Node) (*config.Value, error) {
	parent, last, err := b.descend(root, expression)
	if err != nil {
		return nil, err
	}
	last.Kind = config.Map
	if expression.Kind == unstable.ArrayTable {
		last.Kind = config.List
	}
	opened := b.children[tomlSlot{parent, last.Key}]
	if opened == nil || opened.Kind != last.Kind || b.declared[opened] {
		opened = last
		if err := b.attach(parent, opened); err != nil {
			return nil, err
		}
	}
	if opened.Kind == config.List {
		table := &config.Value{Kind: config.Map, Pos: last.Pos}
		return table, b.attach(opened, table)
	}
	b.declared[opened] = true
	return opened, nil
}

func (b tomlBuilder) keyValue(table *config.Value, expression *unstable.Node) error {
	parent, last, err := b.descend(table, expression)
	if err != nil {
		return err
	}
	return b.value(parent, last, expression.Value())
}

// value makes v what node says, and attaches it to parent.
func (b tomlBuilder) value(parent, v *config.Value, node *unstable.Node) error {
	switch node.Kind {
	case unstable.Array:
		v.Kind = config.List
	case unstable.InlineTable:
		v.Kind = config.Map
	default:
		v.Kind, v.Text, v.Quoted = config.Scalar, string(node.Data), node.Kind == unstable.String
		return b.attach(parent, v)
	}
	b.declared[v] = true
	err := b.attach(parent, v)
	for children := node.Children(); err == nil && children.Next(); {
		child := children.Node()
		if v.Kind == config.Map {
			err = b.keyValue(v, child)
			continue
		}
		item := &config.Value{Pos: v.Pos}
		if child.Raw.Length > 0 {
			item.Pos = b.atOffset(int(child.Raw.Offset))
		}
		err = b.value(v, item, child)
	}
	return err
}
