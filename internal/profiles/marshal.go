package profiles

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
	"github.com/loadbot-project/loadbot/netem"
)

// A writer holds what codecs need to turn a Profile back into a tree.
type writer struct {
	tick      time.Duration
	hasTarget bool
	// dir is the folder that written paths are relative to.
	dir string
	// networks holds those already written, as many groups may share one.
	networks map[*netem.Network]*config.Value
	// bundled holds the paths that a Bundle spells otherwise.
	bundled map[string]string
}

func newWriter(p *Profile) *writer {
	w := &writer{tick: p.Server.Tick, hasTarget: p.playsElsewhere(), dir: ".", networks: make(map[*netem.Network]*config.Value)}
	if p.options != nil || slices.ContainsFunc(p.Groups, func(g Group) bool { return g.options != nil }) {
		// Only the driver knows which of its options are paths.
		w.dir = p.Dir
	}
	return w
}

// tree gives the resolved profile in the form that a file takes. Its paths
// hold from the current folder.
func (p *Profile) tree() *config.Value { return block(p.fields()...).write(newWriter(p)) }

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

// named gives a Map of n items, or nil in place of an empty one.
func (w *writer) named(n int, item func(i int) *config.Value) *config.Value {
	if n == 0 {
		return nil
	}
	m := &config.Value{Kind: config.Map, Items: make([]*config.Value, n)}
	for i := range n {
		m.Items[i] = item(i)
	}
	return m
}

// groups writes each group in full, unless that might take the profile past
// its size limit. Then it writes only what the top level does not.
func (w *writer) groups(p *Profile) *config.Value {
	defaults := block(p.defaults.fields()...).write(w)
	inFull := len(p.Groups)*len(syntax.JSON(defaults)) <= maxFileBytes/4
	all := w.named(len(p.Groups), func(i int) *config.Value {
		g := p.Groups[i]
		full := block(g.ownFields()...).write(w).As(g.Name)
		if inFull {
			return full
		}
		return changes(full, defaults.Without("bots"))
	})
	if len(p.Groups) == 1 && equal(all.Items[0], defaults.As(defaultGroup)) {
		return nil
	}
	return all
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
func (p *Profile) MarshalJSON() ([]byte, error) { return syntax.JSON(p.tree()), nil }

// YAML writes the resolved profile, which loads back to the same one.
func (p *Profile) YAML() ([]byte, error) { return syntax.YAML(syntax.Node(p.tree())) }
