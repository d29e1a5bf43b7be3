package hunt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// ProfileName is the file that holds the failure found.
const ProfileName = "found.yaml"

// Profile writes a failure as a whole profile, to be saved in the folder dir.
// It spells out only what is not the default.
func Profile(base *profiles.Profile, f *finding.Failure, dir string) ([]byte, error) {
	p, err := base.With(f.Set...)
	if err != nil {
		return nil, err
	}
	resolved, err := p.YAML()
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(resolved, &document); err != nil {
		return nil, err
	}
	root := document.Content[0]
	if err := leadBack(root, dir); err != nil {
		return nil, err
	}
	dropEmptyGroups(root, p)
	meaning := func() ([]byte, error) {
		text, err := syntax.YAML(root)
		if err != nil {
			return nil, err
		}
		loaded, err := profiles.Parse(text, dir)
		if err != nil {
			return nil, err
		}
		return loaded.YAML()
	}
	// A hunt spells out each group's network, and leaves those with names unused.
	whole := slices.Clone(root.Content)
	if take(root, "networks") != nil {
		if _, err := meaning(); err != nil {
			root.Content = whole
		}
	}
	want, err := meaning()
	if err != nil {
		return nil, err
	}
	prune(root, func() bool {
		got, err := meaning()
		return err == nil && bytes.Equal(got, want)
	})
	root.HeadComment = "Found by loadbot hunt. It breaks: " + units.Printable(strings.Join(f.Broken, "; "))
	return syntax.YAML(root)
}

// dropEmptyGroups takes out those that have no bots left, unless a rule may name them.
func dropEmptyGroups(root *yaml.Node, p *profiles.Profile) {
	groups := slices.IndexFunc(root.Content, func(key *yaml.Node) bool { return key.Value == "groups" })
	for _, g := range p.Groups {
		if g.Bots == 0 && groups >= 0 && !slices.ContainsFunc(p.Thresholds, func(t profiles.Threshold) bool { return strings.Contains(t.Rule, g.Name) }) {
			take(root.Content[groups+1], g.Name)
		}
	}
}

// leadBack makes the paths of a resolved profile, which hold from the current folder, hold from dir.
func leadBack(root *yaml.Node, dir string) error {
	home := cmp.Or(take(root, "dir"), &yaml.Node{Value: "."}).Value
	from, fromErr := realPath(dir)
	to, err := realPath(filepath.FromSlash(home))
	if err := errors.Join(fromErr, err); err != nil {
		return fmt.Errorf("find the way from %s to the profile's folder: %w", dir, err)
	}
	if relative, err := filepath.Rel(from, to); err == nil { // which fails across drives
		to = relative
	}
	var key, value yaml.Node
	key.SetString("dir")
	value.SetString(filepath.ToSlash(to))
	root.Content = slices.Insert(root.Content, 0, &key, &value)
	return nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// take removes a key from a mapping, and gives its value or nil.
func take(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(mapping.Content); i += 2 {
		value := mapping.Content[i+1]
		if mapping.Content[i].Value == key {
			mapping.Content = slices.Delete(mapping.Content, i, i+2)
			return value
		}
	}
	return nil
}

// prune removes each key without which the profile is still the same. It goes
// from the last, so that groups give up what they would inherit.
func prune(mapping *yaml.Node, same func() bool) {
	for i := len(mapping.Content) - 2; mapping.Kind == yaml.MappingNode && i >= 0; i -= 2 {
		whole := mapping.Content
		mapping.Content = slices.Concat(whole[:i], whole[i+2:])
		if !same() {
			mapping.Content = whole
			prune(whole[i+1], same)
		}
	}
}
