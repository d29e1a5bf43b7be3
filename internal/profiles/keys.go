package profiles

import (
	"reflect"
	"slices"

	"github.com/loadbot-project/loadbot/internal/config"
)

var (
	profileKeys = config.Declared(reflect.TypeFor[Profile]())
	groupKeys   = config.Declared(reflect.TypeFor[Group]())
)

// Keys lists the dotted keys that exist in every profile, and so have
// a variable each.
func Keys() []string {
	return slices.DeleteFunc(leafKeys("", profileKeys), func(key string) bool {
		return slices.Contains([]string{"dir", "options", "setup", "networks", "groups", "phases", "watch.prometheus.metrics"}, key)
	})
}

// leafKeys lists the dotted keys of a block, and of the blocks within it that have no short form.
func leafKeys(path string, block *config.Declaration) (keys []string) {
	for _, f := range block.Keys {
		if key, inner := config.Join(path, f.Name), config.Declared(f.Go.Type); inner.Keys == nil || inner.Value != nil {
			keys = append(keys, key)
		} else {
			keys = append(keys, leafKeys(key, inner)...)
		}
	}
	return keys
}

// usual returns the defaults that the keys declare.
func usual() *Profile {
	p, d := new(Profile), config.Decoder{Forms: forms}
	d.Struct(p, nil, "")
	return p
}
