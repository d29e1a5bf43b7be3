package profiles

import (
	"bytes"
	"errors"
	"strconv"

	"go.yaml.in/yaml/v3"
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
	root := patch.yamlNode()
	layOut(root, patch, p.source.tree)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(root), encoder.Close())
	return out.Bytes(), err
}

// withCounts writes the groups' scaled sizes into tree, since bots in a file
// does not scale them as it does in a flag.
func (p *Profile) withCounts(tree *Value) *Value {
	for _, g := range p.Groups {
		path := []string{"bots"}
		if len(tree.at("groups").items()) > 0 {
			path = []string{"groups", g.Name, "bots"}
		}
		e := edit{root: tree, value: scalar(strconv.Itoa(g.Bots))}
		tree = e.set(tree, nil, path)
	}
	return tree
}

// added returns the parts of after that an edit put in. An edit copies only
// the nodes above its value, so all others are shared with before.
func added(before, after *Value) *Value {
	switch {
	case before == after:
		return nil
	case before == nil || before.Kind != Map || after.Kind != Map || after.overrides && after.Pos != before.Pos:
		return after
	}
	parts := &Value{Kind: Map, Key: after.Key}
	for i, item := range after.Items {
		var old *Value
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
func layOut(node *yaml.Node, patch, before *Value) {
	if patch.Kind != Map {
		return
	}
	node.Style = 0
	for i, item := range patch.Items {
		var old *Value
		if at := before.index(item.Key); at >= 0 {
			old = before.Items[at]
		}
		if item.overrides && item.Kind == Map && len(old.items()) > 0 {
			node.Content[2*i].LineComment, old = "in place of the whole block", nil
		}
		layOut(node.Content[2*i+1], item, old)
	}
}
