package syntax

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/loadbot-project/loadbot/internal/config"
)

// JSON writes v with its keys in their order and spelling.
func JSON(v *config.Value) []byte { return appendJSON(nil, v) }

var literal = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d{0,19})(\.\d+)?)$`)

// isLiteral reports whether v is a number or a boolean in every format.
func isLiteral(v *config.Value) bool { return !v.Quoted && literal.MatchString(v.Text) }

func appendJSON(out []byte, v *config.Value) []byte {
	switch {
	case v.Kind == config.Null:
		return append(out, "null"...)
	case v.Kind == config.Scalar && isLiteral(v):
		return append(out, v.Text...)
	case v.Kind == config.Scalar:
		return appendJSONString(out, v.Text)
	}
	brackets := "[]"
	if v.Kind == config.Map {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			out = append(out, ',')
		}
		if v.Kind == config.Map {
			out = append(appendJSONString(out, item.Key), ':')
		}
		out = appendJSON(out, item)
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

// YAML writes what Node has laid out, with a line for each key at the top.
func YAML(root *yaml.Node) ([]byte, error) {
	root.Style = 0
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return out.Bytes(), err
}

// Node lays v out as YAML, with short blocks and lists on one line.
func Node(v *config.Value) *yaml.Node {
	switch {
	case v.Kind == config.Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case v.Kind == config.Scalar && isLiteral(v):
		return &yaml.Node{Kind: yaml.ScalarNode, Value: v.Text}
	case v.Kind == config.Scalar:
		return yamlString(v.Text)
	}
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if v.Kind == config.Map {
		node.Kind = yaml.MappingNode
	}
	const shortLine = 56
	width := 0
	for _, item := range v.Items {
		if v.Kind == config.Map {
			node.Content = append(node.Content, yamlString(item.Key))
		}
		node.Content = append(node.Content, Node(item))
		width += len(item.Key) + len(item.Text) + len(": , ")
		if len(item.Items) > 0 {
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
