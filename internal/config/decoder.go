package config

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Decoder reads Values. Each method takes the dotted path of its Value, for
// messages, and leaves a variable as it was if it adds a fault.
type Decoder struct {
	Faults
	// Tick is the length of a tick. At 0, times in ticks are refused.
	Tick time.Duration
	// Dir is the folder that paths in a file are relative to.
	Dir   string
	Forms Forms
	// Params selects the two rules in which a behaviour's parameters differ: a
	// key with no value counts as left out, and a block is not a list of one.
	Params bool
	// NoKeys is the remedy for a key where there can be none.
	NoKeys string
	// Remedy, unless nil, may know more of an unknown key than its spelling.
	Remedy func(key string, known []string) string
}

// DirOf gives the folder that a path in v is relative to.
func (d *Decoder) DirOf(v *Value) string {
	if v.Overrides {
		return "."
	}
	return d.Dir
}

// InDir gives the path of a file whose name may be relative to dir.
func InDir(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// ErrNoValue is the fault of a key with nothing after it.
var ErrNoValue = errors.New("the value is missing: give one, or remove the key to get its default")

// IsScalar reports whether v is a single value, and adds a fault if not.
func (d *Decoder) IsScalar(v *Value, path string) bool {
	if v.Kind == Null {
		d.Add(v.Pos, path, "%w", ErrNoValue)
	} else if v.Kind != Scalar {
		d.Add(v.Pos, path, "expected one value, not %s", v.Describe())
	}
	return v.Kind == Scalar
}

// IsBlock reports whether v has keys to read. A Null is an empty block, as
// when all of its lines are commented out.
func (d *Decoder) IsBlock(v *Value, path string) bool {
	if v.Kind == Scalar || v.Kind == List {
		d.Add(v.Pos, path, "expected a block of keys, such as {key: value}, not %s", v.Describe())
	}
	return v.Kind == Map
}

// List gives the items of a list, of which one may stand alone.
func (d *Decoder) List(v *Value, path string) []*Value {
	switch {
	case v.Kind == Map && d.Params:
		d.Add(v.Pos, path, expectedList)
		return nil
	case v.Kind == Scalar, v.Kind == Map:
		return []*Value{v}
	}
	return v.Items
}

// Scalars gives the items of a list of single values.
func (d *Decoder) Scalars(v *Value, path string) (items []*Value) {
	for _, item := range d.List(v, path) {
		switch {
		case item.Kind == Scalar:
			items = append(items, item)
		case item == v:
			d.Add(v.Pos, path, expectedList)
		case item.Kind == Null:
			d.Add(item.Pos, path, emptyItem)
		default:
			d.Add(item.Pos, path, "expected a list of text, but one item is %s: put that item in quotes", item.Describe())
		}
	}
	return items
}

const (
	expectedList = "expected a list, such as [a, b], not a block of keys"
	emptyItem    = "an item of the list is empty: remove it, or put it in quotes"
)

// Block gives the item of v for each of names, with nil for those left out.
func (d *Decoder) Block(v *Value, path string, names []string) []*Value {
	given := make([]*Value, len(names))
	if !d.IsBlock(v, path) {
		return given
	}
	for _, item := range v.Items {
		switch i := Index(names, item.Key); {
		case d.Full():
			return make([]*Value, len(names))
		case i < 0:
			d.Add(item.Pos, path, "unknown key %s: %s", units.Quote(item.Key), d.remedy(item.Key, names))
		case given[i] != nil:
			d.AddRepeat(item, given[i])
		case item.Kind != Null || !d.Params:
			given[i] = item
		}
	}
	return given
}

func (d *Decoder) remedy(key string, names []string) (remedy string) {
	if outer, inner, dotted := strings.Cut(key, "."); dotted && Index(names, outer) >= 0 {
		remedy = fmt.Sprintf("in a file, nest it: %s: {%s: …}", names[Index(names, outer)], units.Printable(inner))
	} else if len(names) == 0 {
		remedy = d.NoKeys
	} else if d.Remedy != nil {
		remedy = d.Remedy(key, names)
	}
	return cmp.Or(Mistyped(key), remedy, units.Suggest(key, names))
}

var colonWithoutSpace = regexp.MustCompile(`^\s*[A-Za-z_]+:[^\s:/]+\s*$`)

// Mistyped gives the remedy for a key or a line whose spaces are wrong, or "".
func Mistyped(text string) string {
	switch {
	case strings.ContainsRune(text, '\u00a0'):
		return "the line has a no-break space, as text copied from a page may: replace it with a plain space"
	case colonWithoutSpace.MatchString(text):
		return `put a space after the colon, as in "bots: 500"`
	}
	return ""
}

// Named yields each item of a block whose keys the user chose, with its path.
func (d *Decoder) Named(v *Value, path string) iter.Seq2[*Value, string] {
	return func(yield func(*Value, string) bool) {
		if v.Kind == List {
			d.Add(v.Pos, path, "expected a block of names, not a list: write \"NAME: {…}\" for each")
		}
		if v.Kind == List || !d.IsBlock(v, path) {
			return
		}
		for _, item := range v.Items {
			switch {
			case strings.TrimSpace(item.Key) == "":
				d.Add(item.Pos, path, "a name is empty")
			case strings.TrimSpace(item.Key) != item.Key:
				d.Add(item.Pos, path, "the name %q begins or ends with a space: remove it", item.Key)
			case units.Printable(item.Key) != item.Key:
				d.Add(item.Pos, path, "the name %s has a character that cannot be printed: remove it", units.Quote(item.Key))
			case d.Full() || !yield(item, Join(path, item.Key)):
				return
			}
		}
	}
}

// A Parser reads a Scalar. It is given the tick, as any time may be in ticks.
type Parser[T any] func(text string, tick time.Duration) (T, error)

// Read stores in a variable what parse makes of v.
func Read[T any](d *Decoder, into *T, parse Parser[T], v *Value, path string) {
	if !d.IsScalar(v, path) {
		return
	}
	switch parsed, err := parse(v.Text, d.Tick); {
	case err == nil:
		*into = parsed
	case strings.IndexAny(v.Text, "“”‘’„") == 0:
		d.Add(v.Pos, path, "%s is in curly quotes: use straight ones", units.Quote(v.Text))
	default:
		d.Add(v.Pos, path, "%w", err)
	}
}

// Tickless adapts a parser that has no use for the tick.
func Tickless[T any](parse func(string) (T, error)) Parser[T] {
	return func(text string, _ time.Duration) (T, error) { return parse(text) }
}
