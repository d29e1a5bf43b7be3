package profiles

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// An Override sets one key from outside the profile.
//
// The key bots scales the groups, and a group's other keys (network,
// behaviour, client.KEY and so on) apply to every group.
type Override struct {
	// Setting is KEY=VALUE. The key is dotted, as in "groups.home.network". The
	// value is text, or YAML if it begins with a bracket, a brace or a quote.
	Setting string
	// Source names the override in messages: the flag as it was typed.
	Source string
}

// An assignment is an Override whose value has been read.
type assignment struct {
	key   string
	value *Value
}

var ipv6Address = regexp.MustCompile(`^\[[\da-fA-F:.]+(%[^\]]*)?\]:`)

// assignments reads o's value. A block given for a block of known keys sets
// each of its keys, and leaves the others as they are.
func (o Override) assignments(found *problems) []assignment {
	pos := Pos{Source: o.Source}
	key, text, ok := strings.Cut(o.Setting, "=")
	if key, text = strings.TrimSpace(key), strings.TrimSpace(text); !ok || key == "" {
		found.add(pos, "", "expected KEY=VALUE, such as client.min_buffer=2")
		return nil
	}
	if !utf8.ValidString(o.Setting) {
		found.add(pos, "", "the text is not UTF-8: set the shell's code page to UTF-8, or put it in a profile")
		return nil
	}
	v := scalar(text)
	if text != "" && strings.Contains(`{["'`, text[:1]) && !ipv6Address.MatchString(text) {
		doc := document{name: o.Source, text: []byte(text), limit: maxFileBytes}
		var err error
		v, err = doc.parseYAML()
		if fault, ok := errors.AsType[problem](err); ok {
			doc.problems = append(doc.problems, fault)
		}
		for _, fault := range doc.problems {
			found.add(pos, "", "%s", fault.message)
		}
		if len(doc.problems) > 0 {
			return nil
		}
	}
	return spread(key, overriding(v, pos))
}

// overriding marks a new tree as coming from the flag or variable at pos.
func overriding(v *Value, pos Pos) *Value {
	v.Pos, v.overrides = pos, true
	for _, item := range v.Items {
		overriding(item, pos)
	}
	return v
}

func spread(key string, v *Value) []assignment {
	if _, isBlock := units.Match(key, []string{"client", "client.pause", "join", "server"}); !isBlock || v.Kind != Map {
		return []assignment{{key, v}}
	}
	var all []assignment
	for _, item := range v.Items {
		all = append(all, spread(key+"."+item.Key, item)...)
	}
	return all
}

// apply changes the source as a says.
func (s *source) apply(a assignment, found *problems) {
	path := strings.Split(a.key, ".")
	switch {
	case a.key == "bots":
		s.total = a.value.as("bots")
		return
	case slices.Contains(path, ""):
		found.add(a.value.Pos, "", "the key %s has a stray dot", units.Quote(a.key))
		return
	case len(path) > maxDepth:
		found.add(a.value.Pos, "", "the key is nested deeper than the limit of %d levels", maxDepth)
		return
	}
	e := edit{root: s.tree, value: a.value}
	tree := e.set(s.tree, nil, path)
	if _, forAll := units.Match(path[0], fieldNames(new(Group).ownFields())); forAll && tree.at("groups") != nil {
		groups := *tree.at("groups")
		groups.Items = slices.Clone(groups.Items)
		for i, group := range groups.Items {
			if group.at(path[0]) != nil {
				groups.Items[i] = e.set(group, []string{"groups", group.Key}, path)
			}
		}
		tree = tree.withItem(tree.index("groups"), &groups)
	}
	if e.err != nil {
		found.add(a.value.Pos, "", "%v", e.err)
		return
	}
	s.tree = tree
}

// An edit puts one value into a tree, copying the nodes above it.
type edit struct {
	root, value *Value
	err         error
}

// set returns node, which stands at trail, with the value put in at path.
func (e *edit) set(node *Value, trail, path []string) *Value {
	if len(path) == 0 {
		return e.value.as(node.Key)
	}
	node = e.widen(node, trail, path)
	i, used := e.find(node, trail, path)
	if e.err != nil {
		return node
	}
	child := &Value{Key: path[0], Pos: e.value.Pos, overrides: true}
	if i >= 0 {
		child = node.Items[i]
	}
	if node.Kind == List {
		child = child.as("")
	}
	return node.withItem(i, e.set(child, append(slices.Clip(trail), path[:used]...), path[used:]))
}

// is reports whether trail has the given keys, where "*" is any one.
func is(trail []string, keys ...string) bool {
	return slices.EqualFunc(trail, keys, func(a, b string) bool { return b == "*" || units.Fold(a) == b })
}

// widen turns a node that has no items into one that means the same and has.
// A network's name becomes its base, and a behaviour's name its name.
func (e *edit) widen(node *Value, trail, path []string) *Value {
	if node.Kind == Map || node.Kind == List {
		return node
	}
	wide := &Value{Kind: Map, Key: node.Key, Pos: node.Pos, overrides: node.overrides}
	inherited := func(key string) *Value {
		if v := e.root.at(key); node.Kind == Null && len(trail) > 1 && v != nil {
			return v
		}
		return node
	}
	switch {
	case is(trail, "network"), is(trail, "groups", "*", "network"):
		if node = inherited("network"); node.Kind == Map {
			wide.Items = node.Items
		} else if node.Kind == Null {
			wide.Items = []*Value{{Kind: Scalar, Key: "base", Text: usualNetwork(hasTarget(e.root)), Pos: node.Pos}}
		} else {
			wide.Items = []*Value{node.as("base")}
		}
	case is(trail, "networks", "*") && node.Kind == Scalar:
		wide.Items = []*Value{node.as("base")}
	case is(trail, "networks", "*") && isPreset(node.Key):
		wide.Items = []*Value{{Kind: Scalar, Key: "base", Text: node.Key, Pos: node.Pos}}
	case is(trail, "behaviour"), is(trail, "groups", "*", "behaviour"):
		if node = inherited("behaviour"); node.Kind == Scalar {
			wide.Items = []*Value{node.as("name")}
		} else {
			wide.Items = node.Items
		}
	case node.Kind == Scalar:
		e.err = fmt.Errorf("%s is one value, with no keys under it", units.Printable(strings.Join(trail, ".")))
	case path[0] == "0":
		wide.Kind = List
	}
	return wide
}

// find gives the index of the item that path begins with, or -1 for a new one,
// and how many parts of path name it: a group's name may have dots.
func (e *edit) find(node *Value, trail, path []string) (index, used int) {
	where := units.Printable(strings.Join(trail, "."))
	if node.Kind == List {
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i > len(node.Items) {
			e.err = fmt.Errorf("%s is a list: follow it with a number from 0 to %d, which adds an item", where, len(node.Items))
		}
		if i == len(node.Items) {
			i = -1
		}
		return i, 1
	}
	keys := node.keys()
	for used := len(path); used > 0; used-- {
		if i := slices.Index(keys, strings.Join(path[:used], ".")); i >= 0 {
			return i, used
		}
	}
	keepsCase := slices.Contains(trail, "params") || len(trail) > 1 && is(trail[:1], "options") || len(trail) > 3 && is(trail[:3], "groups", "*", "options")
	if i := node.index(path[0]); i >= 0 && !keepsCase {
		return i, 1
	}
	// A slip in a name must not quietly add a group, a network or a phase.
	switch {
	case len(path) == 1:
	case is(trail, "groups") && len(keys) == 0 && path[0] == defaultGroup:
	case is(trail, "networks") && isPreset(path[0]):
	case is(trail, "groups"), is(trail, "networks"), is(trail, "phases"):
		_, nearMiss := units.Nearest(path[0], e.root.at(trail[0]).writtenKeys())
		if nearMiss || is(trail, "groups") && !is(path[1:], "bots") {
			e.err = fmt.Errorf("%s has no %s: %s (to add one, set %s.NAME={…})", where, units.Quote(path[0]), units.Suggest(path[0], keys), where)
		}
	}
	return -1, 1
}

// writtenKeys lists the keys of v that the profile's own text has.
func (v *Value) writtenKeys() []string {
	var keys []string
	for _, item := range v.items() {
		if !item.overrides {
			keys = append(keys, item.Key)
		}
	}
	return keys
}

func hasTarget(root *Value) bool {
	v := root.at("target")
	return v != nil && (v.Text != "" || len(v.Items) > 0)
}
