package tune

import (
	"encoding/json"
	"slices"

	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// Describe gives a sweep its base, and the lines that turn it into the recommendation.
func Describe(sweep *finding.Sweep, base *profiles.Profile) (err error) {
	sweep.Name = base.Name
	// Those of the base were printed when it was loaded.
	sweep.Warnings = slices.DeleteFunc(sweep.Warnings, func(w string) bool { return slices.Contains(base.Warnings, w) })
	if sweep.Profile, err = json.Marshal(base); err != nil || sweep.Recommended == nil {
		return err
	}
	lines, err := base.Patch(sweep.Recommended.Assignments(sweep.Varied)...)
	sweep.Paste = string(lines)
	return err
}
