package profiles

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A document is a profile's text on its way to becoming a tree.
type document struct {
	name string
	text []byte
	// limit is the most bytes that the tree may stand for, aliases expanded.
	limit int
	// problems holds the faults that do not stop the reading.
	problems problems

	lineStarts []int
}

var (
	looksLikeJSON = regexp.MustCompile(`\A\s*(\{\s*"|\{?\s*/[/*])`)
	looksLikeTOML = regexp.MustCompile(`\A(\s*#.*\n)*\s*(\[[\w."' -]+\]|[\w."$-]+[ \t]*=)`)
)

// parse reads the text in the format that its name or its first line shows.
func (d *document) parse() (*Value, error) {
	var root *Value
	var err error
	switch extension := strings.ToLower(filepath.Ext(d.name)); {
	case len(bytes.TrimSpace(d.text)) == 0:
		root = &Value{}
	case extension == ".yaml", extension == ".yml":
		root, err = d.parseYAML()
	case extension == ".json", extension != ".toml" && looksLikeJSON.Match(d.text):
		root, err = d.parseJSON()
	case extension == ".toml", looksLikeTOML.Match(d.text):
		root, err = d.parseTOML()
	default:
		root, err = d.parseYAML()
	}
	switch {
	case err != nil:
		return nil, d.blamePasting(err)
	case root.Kind == Null:
		return &Value{Kind: Map, Pos: Pos{Source: d.name}}, nil
	case root.Kind == Scalar && colonWithoutSpace.MatchString(firstWord(root.Text)):
		return nil, problemAt(root.Pos, missingSpace)
	case root.Kind != Map:
		return nil, problemAt(root.Pos, "a profile is made of keys and values, such as \"bots: 500\", but this is %s", root.describe())
	}
	root.Items = slices.DeleteFunc(root.Items, isAside)
	return root, nil
}

const noBreakSpace = "the line has a no-break space, as text copied from a page may: replace it with a plain space"

// blamePasting gives a better reason for a syntax error, in any format, if its
// line shows what copying from a page leaves behind.
func (d *document) blamePasting(err error) error {
	fault, ok := errors.AsType[problem](err)
	lines := bytes.Split(d.text, []byte("\n"))
	switch line := lines[min(max(fault.pos.Line, 1), len(lines))-1]; {
	case !ok || !strings.HasPrefix(fault.message, "not valid"):
	case bytes.HasPrefix(line, []byte("```")):
		return problemAt(fault.pos, "this is a Markdown code fence: remove the lines of ```")
	case bytes.ContainsRune(line, '\u00a0'):
		return problemAt(fault.pos, noBreakSpace)
	}
	return err
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}

// isAside reports whether a top-level item is there for editors or anchors.
func isAside(item *Value) bool { return item.Key == "$schema" || strings.HasPrefix(item.Key, "x-") }

func (d *document) atLine(line int) Pos { return Pos{d.name, line} }

func (d *document) atOffset(offset int) Pos {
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

func tooDeep(pos Pos) error {
	return problemAt(pos, "nested deeper than the limit of %d levels", maxDepth)
}

// dropRepeats reports each key of a Map that was written before, and drops it.
func (d *document) dropRepeats(m *Value) {
	first := make(map[string]*Value, len(m.Items))
	kept := m.Items[:0]
	for _, item := range m.Items {
		if earlier, repeated := first[item.Key]; repeated {
			d.problems.addRepeat(item, earlier)
			continue
		}
		first[item.Key] = item
		kept = append(kept, item)
	}
	m.Items = kept
}

func (ps *problems) addRepeat(again, first *Value) {
	ps.add(again.Pos, "", "the key %s is already set at %s: keep one of the two", units.Quote(again.Key), first.Pos)
}
