package profiles

import (
	"regexp"
	"slices"

	"github.com/loadbot-project/loadbot/internal/config"
)

var secretName = regexp.MustCompile(`(?i)password|secret|token`)

func isSecret(option *config.Value) bool {
	return fromVariable(option) && secretName.MatchString(option.Key)
}

// writeOptions leaves out of a written profile the secrets that came from variables.
// They were kept out of files, and results are passed around.
func writeOptions(_ *config.Encoder, options *config.Value) *config.Value {
	return config.Block(slices.DeleteFunc(slices.Clone(options.All()), isSecret)...)
}
