package profiles

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/loadbot-project/loadbot/netem"
)

// A writer holds what codecs need to turn a Profile back into a tree.
type writer struct {
	tick      time.Duration
	hasTarget bool
	// dir is the folder that written paths are relative to.
	dir string
	// networks holds those already written, as many groups may share one.
	networks map[*netem.Network]*Value
	// bundled holds the paths that a Bundle spells otherwise.
	bundled map[string]string
}

func newWriter(p *Profile) *writer {
	w := &writer{tick: p.Server.Tick, hasTarget: len(p.Targets) > 0, dir: ".", networks: make(map[*netem.Network]*Value)}
	if p.options != nil || slices.ContainsFunc(p.Groups, func(g Group) bool { return g.options != nil }) {
		// Only the driver knows which of its options are paths.
		w.dir = p.Dir
	}
	return w
}

// tree gives the resolved profile in the form that a file takes. Its paths
// hold from the current folder.
func (p *Profile) tree() *Value { return block(p.fields()...).write(newWriter(p)) }

// path rewrites a path that holds from the current folder to hold from w.dir.
func (w *writer) path(path string) string {
	if name, ok := w.bundled[path]; ok {
		return name
	}
	if w.dir != "." && !filepath.IsAbs(path) {
		if relative, err := filepath.Rel(w.dir, path); err == nil {
			path = relative
		} else if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
	}
	return filepath.ToSlash(path)
}

// named gives a Map of n items, or nil in place of an empty one.
func (w *writer) named(n int, item func(i int) *Value) *Value {
	if n == 0 {
		return nil
	}
	m := &Value{Kind: Map, Items: make([]*Value, n)}
	for i := range n {
		m.Items[i] = item(i)
	}
	return m
}

// groups writes each group in full, unless that might take the profile past
// its size limit. Then it writes only what the top level does not.
func (w *writer) groups(p *Profile) *Value {
	defaults := block(p.defaults.fields()...).write(w)
	inFull := len(p.Groups)*len(defaults.appendJSON(nil)) <= maxFileBytes/4
	all := w.named(len(p.Groups), func(i int) *Value {
		g := p.Groups[i]
		full := block(g.ownFields()...).write(w).as(g.Name)
		if inFull {
			return full
		}
		return changes(full, defaults.without("bots"))
	})
	if len(p.Groups) == 1 && equal(all.Items[0], defaults.as(defaultGroup)) {
		return nil
	}
	return all
}

// changes returns the Map m without what it would inherit from base.
func changes(m, base *Value) *Value {
	changed := &Value{Kind: Map, Key: m.Key}
	for _, item := range m.Items {
		switch inherited := base.at(item.Key); {
		case inherited != nil && equal(item, inherited):
		case item.Key == "client", item.Key == "join", item.Key == "pause":
			changed.Items = append(changed.Items, changes(item, inherited))
		default:
			changed.Items = append(changed.Items, item)
		}
	}
	return changed
}

func equal(a, b *Value) bool {
	shared := len(a.Items) > 0 && len(a.Items) == len(b.Items) && &a.Items[0] == &b.Items[0]
	return a.Kind == b.Kind && a.Key == b.Key && a.Text == b.Text && (shared || slices.EqualFunc(a.Items, b.Items, equal))
}

// MarshalJSON writes the resolved profile, which loads back to the same one.
func (p *Profile) MarshalJSON() ([]byte, error) { return p.tree().MarshalJSON() }

// MarshalJSON writes v with its keys in their order and spelling.
func (v *Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil), nil }

var literal = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d{0,19})(\.\d+)?)$`)

// isLiteral reports whether v is a number or a boolean in every format.
func (v *Value) isLiteral() bool { return !v.quoted && literal.MatchString(v.Text) }

func (v *Value) appendJSON(out []byte) []byte {
	switch {
	case v.Kind == Null:
		return append(out, "null"...)
	case v.Kind == Scalar && v.isLiteral():
		return append(out, v.Text...)
	case v.Kind == Scalar:
		return appendJSONString(out, v.Text)
	}
	brackets := "[]"
	if v.Kind == Map {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			out = append(out, ',')
		}
		if v.Kind == Map {
			out = append(appendJSONString(out, item.Key), ':')
		}
		out = item.appendJSON(out)
	}
	return append(out, brackets[1])
}

// appendJSONString leaves the "<" of a rule readable. An encoder that embeds
// the result escapes it if it needs to.
func appendJSONString(out []byte, text string) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// YAML writes the resolved profile, which loads back to the same one.
func (p *Profile) YAML() ([]byte, error) { return p.tree().yaml() }

func (v *Value) yaml() ([]byte, error) {
	root := v.yamlNode()
	root.Style = 0
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func (v *Value) yamlNode() *yaml.Node {
	switch {
	case v.Kind == Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case v.Kind == Scalar && v.isLiteral():
		return &yaml.Node{Kind: yaml.ScalarNode, Value: v.Text}
	case v.Kind == Scalar:
		return yamlString(v.Text)
	}
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if v.Kind == Map {
		node.Kind = yaml.MappingNode
	}
	const shortLine = 56
	width := 0
	for _, item := range v.Items {
		if v.Kind == Map {
			node.Content = append(node.Content, yamlString(item.Key))
		}
		node.Content = append(node.Content, item.yamlNode())
		if width += len(item.Key) + len(item.Text) + len(": , "); len(item.Items) > 0 {
			width += shortLine
		}
	}
	if width <= shortLine && v.Key != "thresholds" {
		node.Style = yaml.FlowStyle
	}
	return node
}

var plainText = regexp.MustCompile(`^[\pL\pN./-][\pL\pN -~]*$`)

// yamlString leaves it to the encoder to quote only text that it handles well.
func yamlString(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if !plainText.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
