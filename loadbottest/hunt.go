package loadbottest

import (
	"cmp"
	"encoding/json"
	"testing"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/trial/hunt"
)

// A Search says where to hunt, as the flags of loadbot hunt do.
type Search struct {
	// Within holds each KEY=LOW..HIGH. With none, it is what players commonly meet.
	Within []string
	// Runs is the most that are made. At 0, it is 300, or 60 on the real clock.
	Runs int
}

// Hunt looks for the mildest network that breaks a rule, and logs its report. If
// it finds one, the test fails, and Config.Out gets a profile that shows the failure.
func Hunt(t *testing.T, config Config, search Search) {
	t.Helper()
	base, runner := config.prepare(t)
	runs := hunt.VirtualRuns
	if runner.Real {
		runs = hunt.RealRuns
	}
	plan, err := hunt.NewPlan(base, runner, search.Within, cmp.Or(search.Runs, runs))
	check(t, err)
	found, err := plan.Run(t.Context(), func(int, int) {}, func(string) {})
	check(t, err)
	found.Profile, err = json.Marshal(base)
	check(t, err)
	var files []report.File
	if found.Found != nil {
		text, err := hunt.Profile(base, found.Found, cmp.Or(config.Out, "."))
		check(t, err)
		found.Found.Profile, files = string(text), []report.File{report.Bytes(hunt.ProfileName, text)}
	}
	document := report.Hunt(found, shell.Command{})
	config.save(t, append(document.Files(), files...))
	conclude(t, found.Verdict, document.Text(report.Theme{}))
}
