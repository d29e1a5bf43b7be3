package profiles

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
)

// A Request says which profile to load, and what to change in it.
type Request struct {
	// Name is a path, the name of a shipped profile, or "-" for Stdin. Empty
	// is the shipped profile "default".
	Name  string
	Stdin io.Reader
	// Environment, unless nil, lets LOADBOT_* variables beat the file. It is environment.Values.
	Environment func(variables map[string][]string, flagged []string) map[string]string
	// Overrides beat the variables.
	Overrides []Override
	// NoThresholds drops the profile's rules, and Thresholds adds others.
	NoThresholds bool
	Thresholds   []Threshold
	// Shards is how many processes share the bots, if more than one.
	Shards int
	// ServesTarget says that the target will be started from this profile too,
	// so that server keys may be overridden.
	ServesTarget bool
	// Check, unless nil, looks for the faults that only others can find, as in
	// rules. So that all come at once, it is called even for a profile that
	// will be refused, with a default in place of each fault.
	Check func(*Profile) error
}

// A source is what a Profile was resolved from, kept to derive others.
type source struct {
	name, dir string
	tree      *config.Value
	// total is the count that the groups are scaled to, if one was asked for.
	total    *config.Value
	mostBots int
	// servesTarget is as in the Request.
	servesTarget bool
	// memo holds what was read from other files, for all derived profiles.
	memo *sync.Map
	// cells holds those of the data that any of them has had read.
	cells *secret.Set
}

func (s source) profile(found config.Faults) (*Profile, error) {
	p, found := s.resolve(found)
	if len(found) > 0 {
		return nil, found
	}
	return p, nil
}

// Load reads and checks a profile. It starts nothing and sends nothing. Its
// error gives every fault, one a line, each with its place and remedy.
func Load(request Request) (*Profile, error) {
	name, text, dir, err := request.open()
	if err != nil {
		return nil, err
	}
	var found config.Faults
	s, ok := newSource(name, text, dir, maxFileBytes, &found)
	if !ok {
		return nil, found
	}
	// A file of comments is empty too, but "{}" asks for the defaults.
	if len(s.tree.Items) == 0 && !bytes.HasSuffix(bytes.TrimSpace(text), []byte("{}")) {
		return nil, fmt.Errorf("%s is empty: write a starter with `loadbot init`, or name the shipped profile %q", units.Printable(name), defaultProfile)
	}
	s.name, s.servesTarget = cmp.Or(request.Name, defaultProfile), request.ServesTarget
	s.mostBots = min(max(request.Shards, 1), maxBotsInAll/MaxBots) * MaxBots
	if request.NoThresholds {
		s.tree = s.tree.Without("thresholds")
	}
	s = s.with(append(request.variableOverrides(), request.Overrides...), &found)
	if name == shippedPrefix+defaultProfile {
		s.tree = withoutArenaRules(s.tree)
	}
	s.tree = withThresholds(s.tree, request.Thresholds)

	p, found := s.resolve(found)
	err = found.Err()
	if request.Check != nil && !found.Full() {
		err = errors.Join(err, placeKeys(request.Check(p), s.tree))
	}
	if err != nil {
		return nil, p.Secrets().RedactError(err)
	}
	if request.Environment != nil {
		p.Warnings = append(p.Warnings, misspeltVariables()...)
	}
	return p, nil
}

// Parse checks a profile that is in memory, such as the one in a saved result.
// Its paths are relative to dir. As it may be a resolved profile, of any
// number of shards, it may be larger than a file and have more bots.
func Parse(data []byte, dir string) (*Profile, error) {
	const name, limit = "profile", 16 * maxFileBytes
	text, err := textfile.Decode(bytes.NewReader(data), name, limit)
	if err != nil {
		return nil, err
	}
	var found config.Faults
	if s, ok := newSource(name, text, dir, limit, &found); ok {
		return s.profile(found)
	}
	return nil, found
}

// With derives a profile in which each "KEY=VALUE" applies as --set does. It
// starts again from the text, so times in ticks follow a new tick, and reads
// no file a second time. It may be called from several goroutines at once.
func (p *Profile) With(settings ...string) (*Profile, error) {
	overrides := make([]Override, len(settings))
	for i, setting := range settings {
		overrides[i] = Override{setting, setting}
	}
	var found config.Faults
	return p.source.with(overrides, &found).profile(found)
}

// newSource parses a profile's text, and reports whether it can be resolved.
func newSource(name string, text []byte, dir string, limit int, found *config.Faults) (_ source, ok bool) {
	tree := syntax.Parse(name, text, limit, found)
	switch {
	case tree == nil:
		return source{}, false
	case tree.Kind == config.Null:
		tree = &config.Value{Kind: config.Map, Pos: config.Pos{Source: name}}
	case tree.Kind != config.Map:
		first, _, _ := strings.Cut(tree.Text, " ")
		found.Add(tree.Pos, "", "%s", cmp.Or(config.Mistyped(first), `a profile is made of keys and values, such as "bots: 500", but this is `+tree.Describe()))
		return source{}, false
	}
	// These are there for editors and anchors.
	tree.Items = slices.DeleteFunc(tree.Items, func(v *config.Value) bool { return v.Key == "$schema" || strings.HasPrefix(v.Key, "x-") })
	return source{name: name, dir: filepath.Clean(dir), tree: tree, mostBots: maxBotsInAll, memo: new(sync.Map), cells: new(secret.Set)}, true
}

// open finds the profile's name in messages, its text, and the folder that its
// paths start from.
func (request Request) open() (name string, text []byte, dir string, err error) {
	name = request.Name
	info, statErr := os.Stat(request.Name)
	isFile := statErr == nil && !info.IsDir()
	shipped, isShipped := units.Match(cmp.Or(request.Name, defaultProfile), shippedNames())
	switch {
	case request.Name == "-" && request.Stdin != nil:
		name = "standard input"
		text, err = textfile.Decode(request.Stdin, name, maxFileBytes)
		if err == nil && len(bytes.TrimSpace(text)) == 0 {
			err = errors.New("standard input is empty: did the command before it fail?")
		}
	case isShipped && !isFile:
		name, text = shippedPrefix+shipped, shippedText(shipped)
	case statErr != nil && !strings.ContainsAny(request.Name, `./\`):
		err = unknownName(request.Name)
	default:
		text, err = textfile.Read(request.Name, maxFileBytes)
		// A pipe, such as /dev/stdin, has no folder of its own.
		if isFile && info.Mode().IsRegular() && request.Name != "/dev/stdin" {
			dir = filepath.Dir(request.Name)
		}
	}
	return name, text, dir, err
}

func unknownName(name string) error {
	remedy := units.Suggest(name, shippedNames())
	for _, extension := range []string{".yaml", ".yml", ".json", ".toml"} {
		if _, err := os.Stat(name + extension); err == nil {
			remedy = "did you mean " + units.Quote(name+extension) + "?"
		}
	}
	return fmt.Errorf("%s is neither a file nor a shipped profile: %s", units.Quote(name), remedy)
}

func withThresholds(tree *config.Value, added []Threshold) *config.Value {
	rules := tree.At("thresholds")
	if len(added) == 0 || rules != nil && rules.Kind == config.Map {
		return tree
	}
	list := &config.Value{Kind: config.List, Key: "thresholds", Items: slices.Clone(rules.All())}
	if rules != nil && rules.Kind == config.Scalar {
		list.Items = append(list.Items, rules)
	}
	for _, t := range added {
		list.Items = append(list.Items, &config.Value{Kind: config.Scalar, Text: t.Rule, Pos: t.Pos})
	}
	return tree.With(list)
}
