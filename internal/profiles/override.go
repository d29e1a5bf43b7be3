package profiles

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/placeholder"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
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
	value *config.Value
}

var ipv6Address = regexp.MustCompile(`^\[[\da-fA-F:.]+(%[^\]]*)?\]:`)

// assignments reads o's value. A block given for a block of known keys sets
// each of its keys, and leaves the others as they are.
func (o Override) assignments(found *config.Faults) []assignment {
	pos := config.Pos{Source: o.Source}
	key, text, ok := strings.Cut(o.Setting, "=")
	key, text = strings.TrimSpace(key), strings.TrimSpace(text)
	if !ok || key == "" {
		found.Add(pos, "", "expected KEY=VALUE, such as client.min_buffer=2")
		return nil
	}
	if !utf8.ValidString(o.Setting) {
		found.Add(pos, "", "the text is not UTF-8: set the shell's code page to UTF-8, or put it in a profile")
		return nil
	}
	v := config.Bare(text)
	opensYAML := `{["'`
	if first, _, within := strings.Cut(key, "."); within && is([]string{first}, "labels") {
		opensYAML = `"'` // A label is never a list or a block.
	}
	if text != "" && strings.Contains(opensYAML, text[:1]) && !ipv6Address.MatchString(text) {
		var faults config.Faults
		v = syntax.ParseYAML(o.Source, []byte(text), maxFileBytes, &faults)
		for _, fault := range faults {
			found.Add(pos, "", "%w", fault.Err)
		}
		if len(faults) > 0 {
			return nil
		}
	}
	return spread(key, overriding(v, pos))
}

// overriding marks a new tree as coming from the flag or variable at pos.
func overriding(v *config.Value, pos config.Pos) *config.Value {
	v.Pos, v.Overrides = pos, true
	for _, item := range v.Items {
		overriding(item, pos)
	}
	return v
}

func spread(key string, v *config.Value) []assignment {
	if _, isBlock := units.Match(key, []string{"client", "client.pause", "join", "server"}); !isBlock || v.Kind != config.Map {
		return []assignment{{key, v}}
	}
	var all []assignment
	for _, item := range v.Items {
		all = append(all, spread(key+"."+item.Key, item)...)
	}
	return all
}

// with applies overrides to the source. The keys of every profile come first, so
// that a narrower key, such as a group's, wins. Otherwise the last one does.
func (s source) with(overrides []Override, found *config.Faults) source {
	keys := Keys()
	byKey := make([][]assignment, len(keys)+1)
	for _, o := range overrides {
		for _, a := range o.assignments(found) {
			if i := config.Index(keys, a.key); i >= 0 {
				byKey[i] = []assignment{{keys[i], a.value}}
			} else {
				byKey[len(keys)] = append(byKey[len(keys)], a)
			}
		}
	}
	for _, a := range slices.Concat(byKey...) {
		s.apply(a, found)
	}
	return s
}

// apply changes the source as a says.
func (s *source) apply(a assignment, found *config.Faults) {
	path := strings.Split(a.key, ".")
	if is(path[:1], "labels") {
		path = strings.SplitN(a.key, ".", 2) // A label's name may have dots.
	}
	switch {
	case a.key == "bots":
		s.total = a.value.As("bots")
		return
	case slices.Contains(path, ""):
		found.Add(a.value.Pos, "", "the key %s has a stray dot", units.Quote(a.key))
		return
	case len(path) > syntax.MaxDepth:
		found.Add(a.value.Pos, "", "the key is nested deeper than the limit of %d levels", syntax.MaxDepth)
		return
	}
	e := edit{root: s.tree, value: a.value}
	tree := e.set(s.tree, nil, path)
	if key, forAll := units.Match(path[0], groupKeys.Names); forAll && tree.At("groups") != nil {
		groups := *tree.At("groups")
		groups.Items = slices.Clone(groups.Items)
		for i, group := range groups.Items {
			// A group with a driver of its own has no part in the profile's, or in its options.
			apart := group.At("driver") != nil && (key == "driver" || key == "options")
			if group.At(path[0]) != nil && !apart {
				groups.Items[i] = e.set(group, []string{"groups", group.Key}, path)
			}
		}
		tree = tree.With(&groups)
	}
	if e.err != nil {
		found.Add(a.value.Pos, "", "%v", e.err)
		return
	}
	s.tree = tree
}

// An edit puts one value into a tree, copying the nodes above it.
type edit struct {
	root, value *config.Value
	err         error
}

// set returns node, which stands at trail, with the value put in at path.
func (e *edit) set(node *config.Value, trail, path []string) *config.Value {
	if len(path) == 0 {
		return e.value.As(node.Key)
	}
	node = e.widen(node, trail, path)
	i, used := e.find(node, trail, path)
	if e.err != nil {
		return node
	}
	child := &config.Value{Key: path[0], Pos: e.value.Pos, Overrides: true}
	if i >= 0 {
		child = node.Items[i]
	}
	if node.Kind == config.List {
		child = child.As("")
	}
	return node.WithAt(i, e.set(child, append(slices.Clip(trail), path[:used]...), path[used:]))
}

// is reports whether trail has the given keys, where "*" is any one.
func is(trail []string, keys ...string) bool {
	return slices.EqualFunc(trail, keys, func(a, b string) bool { return b == "*" || units.Fold(a) == b })
}

// widen turns a node that has no items into one that means the same and has.
// A network's name becomes its base, a behaviour's name its name, and a path of data its file.
func (e *edit) widen(node *config.Value, trail, path []string) *config.Value {
	if node.Kind == config.Map || node.Kind == config.List {
		return node
	}
	wide := &config.Value{Kind: config.Map, Key: node.Key, Pos: node.Pos, Overrides: node.Overrides}
	inherited := func(key string) *config.Value {
		if v := e.root.At(key); node.Kind == config.Null && len(trail) > 1 && v != nil {
			return v
		}
		return node
	}
	switch {
	case is(trail, "network"), is(trail, "groups", "*", "network"):
		node = inherited("network")
		switch node.Kind {
		case config.Map:
			wide.Items = node.Items
		case config.Null:
			wide.Items = []*config.Value{{Kind: config.Scalar, Key: "base", Text: usualNetwork(hasTarget(e.root)), Pos: node.Pos}}
		default:
			wide.Items = []*config.Value{node.As("base")}
		}
	case is(trail, "networks", "*") && node.Kind == config.Scalar:
		wide.Items = []*config.Value{node.As("base")}
	case is(trail, "networks", "*") && isPreset(node.Key):
		wide.Items = []*config.Value{{Kind: config.Scalar, Key: "base", Text: node.Key, Pos: node.Pos}}
	case is(trail, "behaviour"), is(trail, "groups", "*", "behaviour"):
		node = inherited("behaviour")
		if node.Kind == config.Scalar {
			wide.Items = []*config.Value{node.As("name")}
		} else {
			wide.Items = node.Items
		}
	case (is(trail, "data") || is(trail, "groups", "*", "data")) && node.Kind == config.Scalar:
		wide.Items = []*config.Value{node.As("file")}
	case node.Kind == config.Scalar:
		e.err = fmt.Errorf("%s is one value, with no keys under it", units.Printable(strings.Join(trail, ".")))
	case path[0] == "0":
		wide.Kind = config.List
	}
	return wide
}

// find gives the index of the item that path begins with, or -1 for a new one,
// and how many parts of path name it: a group's name may have dots.
func (e *edit) find(node *config.Value, trail, path []string) (index, used int) {
	where := units.Printable(strings.Join(trail, "."))
	if node.Kind == config.List {
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i > len(node.Items) {
			e.err = fmt.Errorf("%s is a list: follow it with a number from 0 to %d, which adds an item", where, len(node.Items))
		}
		if i == len(node.Items) {
			i = -1
		}
		return i, 1
	}
	keys := node.Keys()
	for used := len(path); used > 0; used-- {
		if i := slices.Index(keys, strings.Join(path[:used], ".")); i >= 0 {
			return i, used
		}
	}
	keepsCase := is(trail, "labels") || slices.Contains(trail, "params") || len(trail) > 2 && is(trail[:1], "setup") || len(trail) > 1 && is(trail[:1], "options") || len(trail) > 3 && is(trail[:3], "groups", "*", "options")
	if i := config.Index(keys, path[0]); i >= 0 && !keepsCase {
		return i, 1
	}
	// A slip in a name must not quietly add a group, a network or a phase.
	switch {
	case len(path) == 1:
	case is(trail, "groups") && len(keys) == 0 && path[0] == defaultGroup:
	case is(trail, "networks") && isPreset(path[0]):
	case is(trail, "groups"), is(trail, "networks"), is(trail, "phases"):
		_, nearMiss := units.Nearest(path[0], writtenKeys(e.root.At(trail[0])))
		if nearMiss || is(trail, "groups") && !is(path[1:], "bots") {
			e.err = fmt.Errorf("%s has no %s: %s (to add one, set %s.NAME={…})", where, units.Quote(path[0]), units.Suggest(path[0], keys), where)
		}
	}
	return -1, 1
}

// writtenKeys lists the keys of v that the profile's own text has.
func writtenKeys(v *config.Value) []string {
	var keys []string
	for _, item := range v.All() {
		if !item.Overrides {
			keys = append(keys, item.Key)
		}
	}
	return keys
}

func hasTarget(root *config.Value) bool {
	v := root.At("target")
	saves := func(step *config.Value) bool { return step.At("save."+placeholder.Target) != nil }
	return v != nil && (v.Text != "" || len(v.Items) > 0) || slices.ContainsFunc(root.At("setup").All(), saves)
}
