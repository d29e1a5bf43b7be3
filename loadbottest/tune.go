package loadbottest

import (
	"cmp"
	"testing"

	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/tune"
)

// A Sweep says which settings to try, as the flags of loadbot tune do.
type Sweep struct {
	// Vary holds each KEY=A,B,C or KEY=A..B/STEP.
	Vary []string
	// Seeds is how many runs each candidate gets. At 0, it is 5.
	Seeds int
	// Minimise is the figure to recommend the least of, by default
	// corrections.rate. Maximise takes its place.
	Minimise, Maximise string
	// Figures are reported beside the usual ones.
	Figures []string
}

// A Candidate is one combination of a sweep's values.
type Candidate struct {
	// Settings are each KEY=VALUE, in the order of Sweep.Vary.
	Settings []string
	// Pass says that it kept the rules, and Recommended that it is the best of those.
	Pass, Recommended bool
	// Means holds each figure's mean over the seeds.
	Means map[string]float64
}

// Tune runs every candidate on the same seeds, and logs the sweep's report. It
// returns them with the last key moving fastest. If none passes, the test fails.
func Tune(t *testing.T, config Config, sweep Sweep) []Candidate {
	t.Helper()
	base, runner := config.prepare(t)
	axes, err := tune.ParseAxes(sweep.Vary)
	check(t, err)
	plan, err := tune.NewPlan(t.Context(), runner, tune.Request{
		Axes: axes, Seeds: finding.Seeds{First: base.Seed, Count: cmp.Or(sweep.Seeds, 5)}, Figures: sweep.Figures,
		Objective: finding.Objective{Figure: cmp.Or(sweep.Maximise, sweep.Minimise), Maximise: sweep.Maximise != ""},
	})
	check(t, err)
	found, err := plan.Run(t.Context(), func(int, int) {})
	if err == nil {
		err = tune.Describe(found, base)
	}
	check(t, err)
	document := report.Sweep(found, false)
	config.save(t, document.Files())
	conclude(t, found.Verdict, document.Text(report.Theme{}))

	var candidates []Candidate
	for _, c := range found.Candidates {
		means := map[string]float64{}
		for figure, estimate := range c.Figures {
			means[figure] = estimate.Mean
		}
		candidates = append(candidates, Candidate{c.Settings.Assignments(found.Varied), c.Pass, c == found.Find(found.Recommended), means})
	}
	return candidates
}
