package profiles

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
)

// A writer turns a Profile back into a tree.
type writer struct {
	config.Encoder
	profile *Profile
	// dir is the folder that written paths are relative to.
	dir string
	// bundled holds the paths that a Bundle spells otherwise.
	bundled map[string]string
}

func newWriter(p *Profile) *writer {
	w := &writer{profile: p, dir: "."}
	w.Encoder = config.Encoder{Tick: p.Server.Tick, Forms: forms, Path: w.path}
	if p.Options != nil || slices.ContainsFunc(p.Groups, func(g Group) bool { return g.Options != nil }) {
		// Only the driver knows which of its options are paths.
		w.dir = p.Dir
	}
	return w
}

// tree gives the resolved profile in the form that a file takes, with no
// secret. Its paths hold from the current folder.
func (w *writer) tree() *config.Value {
	p := *w.profile
	p.Dir, p.Defaults, p.Groups, p.Phases = "", w.spelt(p.Defaults), slices.Clone(p.Groups), slices.Clone(p.Phases)
	if w.dir != "." {
		p.Dir = filepath.ToSlash(w.dir)
	}
	for i, g := range p.Groups {
		p.Groups[i] = w.spelt(g)
	}
	for i, phase := range p.Phases {
		if phase.Until <= phase.From {
			p.Phases[i].Until = 0 // it begins after the run, and was given no end
		}
	}
	tree, _ := hideSecrets(shortenGroups(w.Struct(p), w.Struct(p.Defaults)))
	if labels := p.MaskedLabels(); labels != nil {
		block := config.Block().As("labels")
		for _, name := range slices.Sorted(maps.Keys(labels)) {
			block.Items = append(block.Items, config.Text(labels[name]).As(name))
		}
		tree = tree.With(block)
	}
	return tree
}

// spelt gives a group its render rate, if that is known to be the tick rate.
func (w *writer) spelt(g Group) Group {
	if !w.profile.playsElsewhere() {
		g.Client.Frame = cmp.Or(g.Client.Frame, w.Tick)
	}
	return g
}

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

// shortenGroups leaves out the default group. It leaves the others in full, unless that might
// take the profile past its size limit: then they keep only what the top level does not say.
func shortenGroups(tree, defaults *config.Value) *config.Value {
	groups := tree.At("groups").Items
	if len(groups) == 1 && equal(groups[0], defaults) {
		return tree.Without("groups")
	}
	if len(groups)*len(syntax.JSON(defaults)) > maxFileBytes/4 {
		for i, g := range groups {
			groups[i] = changes(g, defaults.Without("bots"))
		}
	}
	return tree
}

// changes returns the Map m without what it would inherit from base.
func changes(m, base *config.Value) *config.Value {
	changed := &config.Value{Kind: config.Map, Key: m.Key}
	for _, item := range m.Items {
		switch inherited := base.At(item.Key); {
		case inherited != nil && equal(item, inherited):
		case item.Key == "client", item.Key == "join", item.Key == "pause":
			changed.Items = append(changed.Items, changes(item, inherited))
		default:
			changed.Items = append(changed.Items, item)
		}
	}
	return changed
}

func equal(a, b *config.Value) bool {
	shared := len(a.Items) > 0 && len(a.Items) == len(b.Items) && &a.Items[0] == &b.Items[0]
	return a.Kind == b.Kind && a.Key == b.Key && a.Text == b.Text && (shared || slices.EqualFunc(a.Items, b.Items, equal))
}

// MarshalJSON writes the resolved profile, which loads back to the same one.
func (p *Profile) MarshalJSON() ([]byte, error) { return syntax.JSON(newWriter(p).tree()), nil }

// YAML writes the resolved profile, which loads back to the same one.
func (p *Profile) YAML() ([]byte, error) { return syntax.YAML(syntax.Node(newWriter(p).tree())) }
