package syntax

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// yamlVersion finds the directive of YAML 1.2, which the parser refuses though
// nothing that a profile uses has changed since 1.1.
var yamlVersion = regexp.MustCompile(`\A((?:\s*#.*\n)*\s*%YAML +1\.)2`)

func (d *document) parseYAML(text []byte) (*config.Value, error) {
	d.text = yamlVersion.ReplaceAll(text, []byte("${1}1"))
	root := &config.Value{}
	decoder := yaml.NewDecoder(bytes.NewReader(d.text))
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, d.explainYAML(err)
		}
		expander := yamlExpander{document: d, budget: d.limit}
		next, err := expander.value(node.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case next.Kind == config.Null:
		case root.Kind != config.Null:
			d.faults.Add(d.atLine(node.Line), "", "a second document begins here, but a profile is one: remove the \"---\" or split the file")
			return root, nil
		default:
			root = next
		}
	}
}

// A yamlExpander turns nodes into Values, following aliases and merge keys.
type yamlExpander struct {
	*document
	// budget is the bytes left. A node costs no more than it takes to write,
	// so only aliases can use it up.
	budget int
	// alias is the outermost alias being followed.
	alias *yaml.Node
}

func (e *yamlExpander) value(node *yaml.Node, depth int) (*config.Value, error) {
	v := &config.Value{Pos: e.atLine(node.Line)}
	if node.Kind == yaml.AliasNode {
		if e.alias == nil {
			e.alias = node
			defer func() { e.alias = nil }()
		}
		return e.value(node.Alias, depth)
	}
	if err := e.spend(node); err != nil {
		return nil, err
	}
	if node.Style&yaml.TaggedStyle != 0 && (!strings.HasPrefix(node.Tag, "!!") || node.Tag == "!!binary") {
		// The tag is not quoted, since it may be a password that begins with !.
		e.faults.Add(v.Pos, "", "a ! begins a tag, which means nothing in a profile: remove the tag, or put the value in quotes")
	}
	switch {
	case node.Kind == yaml.ScalarNode && node.Tag == "!!null":
	case node.Kind == yaml.ScalarNode:
		v.Kind, v.Text, v.Quoted = config.Scalar, node.Value, node.Tag == "!!str"
	case depth >= MaxDepth:
		return nil, tooDeep(v.Pos)
	case node.Kind == yaml.MappingNode:
		v.Kind = config.Map
		return v, e.fill(v, node, depth)
	default:
		v.Kind = config.List
		for _, child := range node.Content {
			item, err := e.value(child, depth+1)
			if err != nil {
				return nil, err
			}
			v.Items = append(v.Items, item)
		}
	}
	return v, nil
}

func (e *yamlExpander) spend(node *yaml.Node) error {
	e.budget -= 1 + len(node.Value)
	if e.budget >= 0 || e.alias == nil {
		return nil
	}
	return config.FaultAt(e.atLine(e.alias.Line), "with the alias *%s expanded, the profile is larger than the limit of %s",
		units.Printable(e.alias.Value), units.FormatSize(int64(e.limit)))
}

// fill gives a Map its own items, and then those that its merge keys add.
func (e *yamlExpander) fill(m *config.Value, node *yaml.Node, depth int) error {
	var bases []*config.Value
	var previous *yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		key, err := e.value(node.Content[i], depth+1)
		if err != nil {
			return err
		}
		item, err := e.value(node.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		switch isMerge := node.Content[i].Tag == "!!merge"; {
		case previous != nil && item.Kind == config.Null && splitByComma(previous, node.Content[i]):
			last := m.Items[len(m.Items)-1]
			last.Text += "," + key.Text
			if len(last.Text) < longestNumber {
				previous = node.Content[i]
			}
		case isMerge && item.Kind == config.List:
			bases = append(bases, item.Items...)
		case isMerge:
			bases = append(bases, item)
		case key.Kind != config.Scalar:
			e.faults.Add(key.Pos, "", "expected a key, not %s: put it in quotes", key.Describe())
		default:
			item.Key, item.Pos = key.Text, key.Pos
			m.Items, previous = append(m.Items, item), node.Content[i+1]
		}
	}
	e.dropRepeats(m)
	e.merge(m, bases)
	return nil
}

// longestNumber bounds the joining, which takes quadratic time.
const longestNumber = 64

var digitsAroundComma = regexp.MustCompile(`\d,\d[^,]*$`)

// splitByComma reports whether a value and the key after it are the halves of
// a number, as in {loss: 1,5%}. Joined again, it is refused for its comma.
func splitByComma(value, key *yaml.Node) bool {
	return key.Line == value.Line && key.Column == value.Column+utf8.RuneCountInString(value.Value)+1 &&
		digitsAroundComma.MatchString(value.Value+","+key.Value)
}

// merge adds the items of bases whose keys m lacks. The first base wins.
func (e *yamlExpander) merge(m *config.Value, bases []*config.Value) {
	if len(bases) == 0 {
		return
	}
	has := make(map[string]bool)
	for _, item := range m.Items {
		has[item.Key] = true
	}
	for _, base := range bases {
		if base.Kind != config.Map {
			e.faults.Add(base.Pos, "", "\"<<\" merges a block of keys, not %s", base.Describe())
			continue
		}
		for _, item := range base.Items {
			if !has[item.Key] {
				has[item.Key] = true
				m.Items = append(m.Items, item)
			}
		}
	}
}
