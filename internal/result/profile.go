package result

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// A Change is a setting in which two results' profiles differ. A value is
// empty where the key is absent.
type Change struct {
	Key string `json:"key"`
	Old string `json:"old"`
	New string `json:"new"`
}

// ProfileChanges lists the dotted keys in which two results' profiles differ, but for labels.
func ProfileChanges(old, current *Result) []Change {
	if bytes.Equal(old.Profile, current.Profile) {
		return nil
	}
	before, after := old.settings(), current.settings()
	all := maps.Clone(before)
	maps.Copy(all, after)
	var changes []Change
	for _, key := range sortedKeys(all) {
		if before[key] != after[key] {
			changes = append(changes, Change{key, before[key], after[key]})
		}
	}
	return changes
}

// settings flattens the profile to dotted keys.
func (r *Result) settings() map[string]string {
	settings := map[string]string{}
	var walk func(path []string, node any)
	walk = func(path []string, node any) {
		switch node := node.(type) {
		case nil:
		case map[string]any:
			for key, child := range node {
				walk(append(path, key), child)
			}
		case []any:
			for i, child := range node {
				walk(append(path, strconv.Itoa(i)), child)
			}
		default:
			settings[strings.Join(path, ".")] = fmt.Sprint(node)
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(r.Profile))
	decoder.UseNumber()
	var tree map[string]any
	if decoder.Decode(&tree) == nil {
		delete(tree, "labels")
		walk(nil, tree)
	}
	return settings
}
