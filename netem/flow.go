package netem

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxSpecBytes is as much as a whole profile may hold.
const maxSpecBytes = 256 << 10

// parseFlow reads a mapping that is written on a command line, such as
// "{rtt: 80ms, up: {loss: 3%}}".
func parseFlow(text string) ([]Setting, error) {
	var root, rest yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&root) != nil || !errors.Is(decoder.Decode(&rest), io.EOF) || len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New(`the mapping is not valid YAML: write it as "{rtt: 80ms, up: {loss: 3%}}"`)
	}
	return flatten(nil, "", root.Content[0])
}

func flatten(settings []Setting, prefix string, node *yaml.Node) (_ []Setting, err error) {
	const deepest = 4
	key := strings.TrimSuffix(prefix, ".")
	switch {
	case node.Kind == yaml.AliasNode || strings.Count(prefix, ".") > deepest:
		return nil, &KeyError{key, errors.New("expected a plain value")}
	case node.Kind == yaml.ScalarNode && node.Value == "" && strings.Contains(key, ":"):
		return nil, &KeyError{key, errors.New("put a space after the colon")}
	case node.Kind == yaml.ScalarNode, len(node.Content) == 0 && !slices.Contains([]string{"", "up", "down", "events"}, key):
		return append(settings, Setting{key, node.Value}), nil
	}
	for i, child := range node.Content {
		if node.Kind == yaml.SequenceNode {
			settings, err = flatten(settings, prefix+strconv.Itoa(i)+".", child)
		} else if i%2 == 1 {
			settings, err = flatten(settings, prefix+node.Content[i-1].Value+".", child)
		}
		if err != nil {
			return nil, err
		}
	}
	return settings, nil
}

var plainScalar = regexp.MustCompile(`^[\w./][\w./% -]*$`)

// flowMapping writes sorted entries as parseFlow reads them.
func flowMapping(entries []entry) string {
	var top, events []string
	for mapping := range mappings(entries) {
		pairs := make([]string, len(mapping))
		for i, e := range mapping {
			value := e.value
			if !plainScalar.MatchString(value) {
				value = strconv.QuoteToGraphic(value)
			}
			pairs[i] = e.key.Name + ": " + value
		}
		switch text := strings.Join(pairs, ", "); mapping[0].place {
		case InDirection:
			top = append(top, fmt.Sprintf("%s: {%s}", directionNames[mapping[0].direction], text))
		case InEvent:
			events = append(events, "{"+text+"}")
		default:
			top = append(top, text)
		}
	}
	if len(events) > 0 {
		top = append(top, "events: ["+strings.Join(events, ", ")+"]")
	}
	return "{" + strings.Join(top, ", ") + "}"
}
