package profiles

import (
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
)

// Patch gives the YAML lines that, merged into the profile's text, do what
// With(settings...) does. They may say more than the settings: a network's
// name becomes its base, and a group that has a key of its own is named too.
func (p *Profile) Patch(settings ...string) ([]byte, error) {
	derived, err := p.With(settings...)
	if err != nil {
		return nil, err
	}
	tree := derived.source.tree
	if derived.source.total != p.source.total {
		tree = derived.withCounts(tree)
	}
	patch := added(p.source.tree, tree)
	if patch == nil {
		return nil, nil
	}
	patch, _ = hideSecrets(patch)
	root := syntax.Node(patch)
	layOut(root, patch, p.source.tree)
	return syntax.YAML(root)
}

// withCounts writes the groups' scaled sizes into tree, since bots in a file
// does not scale them as it does in a flag.
func (p *Profile) withCounts(tree *config.Value) *config.Value {
	for _, g := range p.Groups {
		path := []string{"bots"}
		if len(tree.At("groups").All()) > 0 {
			path = []string{"groups", g.Name, "bots"}
		}
		e := edit{root: tree, value: config.Bare(strconv.Itoa(g.Bots))}
		tree = e.set(tree, nil, path)
	}
	return tree
}

// added returns the parts of after that an edit put in. An edit copies only
// the nodes above its value, so all others are shared with before.
func added(before, after *config.Value) *config.Value {
	switch {
	case before == after:
		return nil
	case before == nil || before.Kind != config.Map || after.Kind != config.Map || after.Overrides && after.Pos != before.Pos:
		return after
	}
	parts := &config.Value{Kind: config.Map, Key: after.Key}
	for i, item := range after.Items {
		var old *config.Value
		if i < len(before.Items) {
			old = before.Items[i]
		}
		if part := added(old, item); part != nil {
			parts.Items = append(parts.Items, part)
		}
	}
	if len(parts.Items) == 0 {
		return nil
	}
	return parts
}

// layOut puts each key of patch on a line of its own, so that it can be pasted
// alone, and marks the blocks that must not be merged with before's.
func layOut(node *yaml.Node, patch, before *config.Value) {
	if patch.Kind != config.Map {
		return
	}
	node.Style = 0
	for i, item := range patch.Items {
		old := before.Item(item.Key)
		if item.Overrides && item.Kind == config.Map && len(old.All()) > 0 {
			node.Content[2*i].LineComment, old = "in place of the whole block", nil
		}
		layOut(node.Content[2*i+1], item, old)
	}
}
