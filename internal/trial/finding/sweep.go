package finding

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/loadbot-project/loadbot/internal/result"
)

// A Sweep holds all that a sweep found, and all that any report of it needs.
type Sweep struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	// Verdict is Pass if there is a recommendation, and Invalid if the sweep
	// is partial or no candidate could be judged.
	Verdict result.Verdict `json:"verdict"`
	Partial bool           `json:"partial"`
	// Warnings are those of the candidates' profiles, each given once.
	Warnings []string `json:"warnings,omitempty"`
	// Name is the profile's path or shipped name.
	Name string `json:"name"`
	// Profile is the one that the candidates' settings are laid over.
	Profile json.RawMessage `json:"profile"`
	Varied  []Axis          `json:"varied"`
	// Seeds are those that every listed candidate met.
	Seeds     Seeds     `json:"seeds"`
	Objective Objective `json:"objective"`
	// Columns begin with the objective.
	Columns []Column `json:"columns"`
	// Front names the figures of the Pareto front: delay, then corrections.
	Front []string `json:"front"`
	// Candidates are in the order of the grid, whose last key moves fastest.
	Candidates []*Candidate `json:"candidates"`

	// Recommended is nil when nothing passes.
	Recommended Settings `json:"recommended"`
	// Paste is the recommendation as lines of a profile.
	Paste string `json:"paste,omitempty"`
	// Rematch is set when the recommendation had a rival that passed too.
	Rematch *Rematch `json:"rematch,omitempty"`
	// NearestMiss is set when nothing passes, but something could be judged.
	NearestMiss Settings `json:"nearest_miss,omitempty"`
	// Edges lists the recommended values that end their range.
	Edges []Edge `json:"edges,omitempty"`
	// NoEffect lists the keys whose values all gave the very same figures.
	NoEffect []string `json:"no_effect,omitempty"`
}

// Find returns the candidate that has these settings, or nil.
func (s *Sweep) Find(settings Settings) *Candidate {
	if i := slices.IndexFunc(s.Candidates, func(c *Candidate) bool { return maps.Equal(c.Settings, settings) }); i >= 0 {
		return s.Candidates[i]
	}
	return nil
}

// Ranked lists the candidates for a reader: the recommended one or the nearest
// miss, then those that pass, fail and are invalid, each by the objective.
func (s *Sweep) Ranked() []*Candidate {
	standing := func(c *Candidate) int {
		if maps.Equal(c.Settings, s.Recommended) || maps.Equal(c.Settings, s.NearestMiss) {
			return -1
		}
		return slices.Index([]result.Verdict{result.Pass, result.Fail, result.Invalid}, c.Last().Verdict)
	}
	return slices.SortedStableFunc(slices.Values(s.Candidates), func(a, b *Candidate) int {
		order := cmp.Compare(a.Figures[s.Objective.Figure].Mean, b.Figures[s.Objective.Figure].Mean)
		if s.Objective.Maximise {
			order = -order
		}
		return cmp.Or(cmp.Compare(standing(a), standing(b)), order)
	})
}

// Seeds are consecutive.
type Seeds struct {
	First uint64 `json:"first"`
	Count int    `json:"count"`
}

// An Objective is the figure by which passing candidates are ranked.
type Objective struct {
	Figure   string `json:"figure"`
	Maximise bool   `json:"maximise"`
}

// A Candidate is one point of the grid.
type Candidate struct {
	Settings Settings `json:"settings"`
	// Judgement is that of the sweep's seeds.
	Judgement
	// Pass is false also for a candidate that did not hold up on fresh seeds.
	Pass bool `json:"pass"`
	// Pareto says that no candidate beats this one on one figure of the front
	// without losing on the other.
	Pareto bool `json:"pareto"`
	// Difference is this passing candidate's objective less the recommended
	// one's, paired by seed. Tied says that its interval holds 0.
	Difference *Estimate `json:"difference,omitempty"`
	Tied       bool      `json:"tied"`
	// Confirmation is set for each candidate that was run on fresh seeds.
	Confirmation *Confirmation `json:"confirmation,omitempty"`
}

// Last is the judgement that decided whether the candidate passes.
func (c *Candidate) Last() *Judgement {
	if c.Confirmation != nil {
		return &c.Confirmation.Judgement
	}
	return &c.Judgement
}

// A Judgement sums up one candidate's runs.
type Judgement struct {
	// Figures lacks a figure for which no run had samples.
	Figures     map[string]Estimate `json:"figures"`
	Verdict     result.Verdict      `json:"verdict"`
	Reasons     []string            `json:"reasons"`
	Thresholds  []Threshold         `json:"thresholds"`
	InvalidRuns int                 `json:"invalid_runs"`
	// DistortedRuns counts those in which the tester was near its limit.
	DistortedRuns int `json:"distorted_runs,omitempty"`
	// LostBots repeats the reason that tells of bots which failed or dropped.
	LostBots string `json:"lost_bots,omitempty"`
}

// A Confirmation judges a candidate on seeds that had no part in choosing it.
type Confirmation struct {
	Seeds Seeds `json:"seeds"`
	Judgement
}

// A Rematch sets the runner-up against the winner again, on the fresh seeds.
type Rematch struct {
	RunnerUp Settings `json:"runner_up"`
	// Difference is the runner-up's objective less the winner's, paired by seed.
	Difference *Estimate `json:"difference"`
	Standing   Standing  `json:"standing"`
}

// A Standing is how the winner fares against a rival, beyond the noise.
type Standing string

// The standings.
const (
	Ahead  Standing = "ahead"
	Level  Standing = "level"
	Behind Standing = "behind"
)

// An Estimate is a mean over runs.
type Estimate struct {
	Mean float64 `json:"mean"`
	// Low and High bound the mean's 95% interval. One run gives none.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
	// Runs counts those that had samples for the figure.
	Runs int `json:"runs"`
}

// A Threshold is a rule, judged on the mean of its figure over the seeds.
type Threshold struct {
	result.Threshold
	// HeldOn counts the seeds whose own run kept the rule.
	HeldOn int `json:"held_on"`
	// Marginal says that the limit lies inside the mean's interval, so that
	// other seeds might have judged otherwise.
	Marginal bool `json:"marginal"`
}

// An Edge is a key whose recommended value is the lowest or highest tried.
type Edge struct {
	Key string `json:"key"`
	End End    `json:"end"`
}

// An End is one end of a range.
type End string

// The ends.
const (
	Lowest  End = "lowest"
	Highest End = "highest"
)

// An Axis is one profile key and the values that a sweep tries for it.
type Axis struct {
	Key    string  `json:"key"`
	Values []Value `json:"values"`
}

// Assignments writes settings as KEY=VALUE, in the order of axes.
func (s Settings) Assignments(axes []Axis) []string {
	assignments := make([]string, len(axes))
	for i, axis := range axes {
		assignments[i] = axis.Key + "=" + string(s[axis.Key])
	}
	return assignments
}

// Values lists the values of settings, in the order of axes.
func (s Settings) Values(axes []Axis) (values []string) {
	for _, axis := range axes {
		values = append(values, string(s[axis.Key]))
	}
	return values
}
