// Package syntax turns YAML, JSON and TOML into trees of config.Values, and back.
package syntax

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"sort"
	"strings"

	"github.com/loadbot-project/loadbot/internal/config"
)

// MaxDepth is the most levels that a tree may have.
const MaxDepth = 32

// errNotValid begins the faults of a format's own grammar.
var errNotValid = errors.New("not valid")

// A document is a text on its way to becoming a tree.
type document struct {
	name string
	text []byte
	// limit is the most bytes that the tree may stand for, aliases expanded.
	limit int
	// faults holds the faults that do not stop the reading.
	faults *config.Faults

	lineStarts []int
}

var (
	looksLikeJSON = regexp.MustCompile(`\A\s*(\{\s*"|\{?\s*/[/*])`)
	looksLikeTOML = regexp.MustCompile(`\A(\s*#.*\n)*\s*(\[[\w."' -]+\]|[\w."$-]+[ \t]*=)`)
)

// Parse reads text in the format that its name or its first line shows. With
// its aliases expanded, it may stand for up to limit bytes. It adds all faults
// to found, and gives nil after one that stops the reading.
func Parse(name string, text []byte, limit int, found *config.Faults) *config.Value {
	d := &document{name: name, text: text, limit: limit, faults: found}
	switch extension := strings.ToLower(filepath.Ext(name)); {
	case len(bytes.TrimSpace(text)) == 0:
		return new(config.Value)
	case extension == ".yaml", extension == ".yml":
	case extension == ".json", extension != ".toml" && looksLikeJSON.Match(text):
		return d.finish(d.parseJSON())
	case extension == ".toml", looksLikeTOML.Match(text):
		return d.finish(d.parseTOML())
	}
	return d.finish(d.parseYAML(text))
}

// ParseYAML is Parse for text that is known to be YAML.
func ParseYAML(name string, text []byte, limit int, found *config.Faults) *config.Value {
	d := &document{name: name, limit: limit, faults: found}
	return d.finish(d.parseYAML(text))
}

// finish notes a syntax error, with a better reason if its line shows what
// copying from a page leaves behind.
func (d *document) finish(root *config.Value, err error) *config.Value {
	if err == nil {
		return root
	}
	fault, ok := errors.AsType[config.Fault](err)
	lines := strings.Split(string(d.text), "\n")
	switch line := lines[min(max(fault.Pos.Line, 1), len(lines))-1]; {
	case !ok:
		fault = config.Fault{Pos: config.Pos{Source: d.name}, Err: err}
	case !errors.Is(fault.Err, errNotValid):
	case strings.HasPrefix(line, "```"):
		fault.Err = errors.New("this is a Markdown code fence: remove the lines of ```")
	case strings.ContainsRune(line, '\u00a0'):
		fault.Err = errors.New(config.Mistyped(line))
	}
	*d.faults = append(*d.faults, fault)
	return nil
}

func (d *document) atLine(line int) config.Pos { return config.Pos{Source: d.name, Line: line} }

func (d *document) atOffset(offset int) config.Pos {
	if d.lineStarts == nil {
		d.lineStarts = []int{0}
		for i, b := range d.text {
			if b == '\n' && i+1 < len(d.text) {
				d.lineStarts = append(d.lineStarts, i+1)
			}
		}
	}
	return d.atLine(sort.SearchInts(d.lineStarts, offset+1))
}

func tooDeep(pos config.Pos) error {
	return config.FaultAt(pos, "nested deeper than the limit of %d levels", MaxDepth)
}

// dropRepeats reports each key of a Map that was written before, and drops it.
func (d *document) dropRepeats(m *config.Value) {
	first := make(map[string]*config.Value, len(m.Items))
	kept := m.Items[:0]
	for _, item := range m.Items {
		if earlier, repeated := first[item.Key]; repeated {
			d.faults.AddRepeat(item, earlier)
			continue
		}
		first[item.Key] = item
		kept = append(kept, item)
	}
	m.Items = kept
}
