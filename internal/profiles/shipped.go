package profiles

import (
	"io/fs"
	"strings"

	"github.com/loadbot-project/loadbot/internal/config"
	shipped "github.com/loadbot-project/loadbot/profiles"
)

const (
	defaultProfile = "default"
	// shippedPrefix tells a shipped profile from a file, in messages.
	shippedPrefix = "shipped profile "
)

// A Listing names a shipped profile and says what it is for.
type Listing struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// Shipped lists the profiles that Load knows by name.
func Shipped() []Listing {
	var all []Listing
	for _, name := range shippedNames() {
		first, _, _ := strings.Cut(string(shippedText(name)), "\n")
		all = append(all, Listing{name, strings.TrimPrefix(first, "# ")})
	}
	return all
}

func shippedNames() []string {
	names, _ := fs.Glob(shipped.Files, "*.yaml") // fails only for a bad pattern
	for i, file := range names {
		names[i] = strings.TrimSuffix(file, ".yaml")
	}
	return names
}

// shippedText takes one of shippedNames.
func shippedText(name string) []byte {
	text, _ := shipped.Files.ReadFile(name + ".yaml")
	return text
}

// withoutArenaRules drops the default profile's rules if the driver has been
// changed, as another may not measure what they name.
func withoutArenaRules(tree *config.Value) *config.Value {
	driver, rules := tree.At("driver"), tree.At("thresholds")
	if driver == nil || driver.Text == usual().Driver || rules == nil || rules.Overrides {
		return tree
	}
	return tree.Without("thresholds")
}
