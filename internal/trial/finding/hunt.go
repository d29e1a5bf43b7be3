package finding

import (
	"encoding/json"

	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A Hunt holds all that a search for a failure found, and all that it tried.
type Hunt struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	// Verdict is Fail if a failure was found. Without one it is Invalid if the
	// hunt is partial, the profile as it is could not be judged, or there are Reasons.
	Verdict result.Verdict `json:"verdict"`
	// Reasons tell why finding no failure proves nothing.
	Reasons []string `json:"reasons,omitempty"`
	Partial bool     `json:"partial"`
	// Name is the profile's path or shipped name.
	Name  string     `json:"name"`
	Clock clock.Kind `json:"clock"`
	// Runs is at most Budget, and includes InvalidRuns.
	Runs        int `json:"runs"`
	Budget      int `json:"budget"`
	InvalidRuns int `json:"invalid_runs"`
	// Within lists the keys that varied.
	Within []Bounds `json:"within"`
	// Limits lacks a key that the hunt did not get to.
	Limits map[string]*KeyLimit `json:"limits"`
	// Found is the mildest failure, or nil.
	Found *Failure `json:"found"`
	// Others break another rule, or need other keys.
	Others   []*Failure `json:"others"`
	Warnings []string   `json:"warnings,omitempty"`
	// Profile is the one that the settings are laid over.
	Profile json.RawMessage `json:"profile"`
	// Tried holds every run, in order.
	Tried []Run `json:"tried"`
}

// Bounds are the ends of a key's range.
type Bounds struct {
	Key  string `json:"key"`
	Low  Value  `json:"low"`
	High Value  `json:"high"`
}

// String writes the bounds as --within takes them.
func (b Bounds) String() string { return b.Key + "=" + string(b.Low+".."+b.High) }

// A KeyLimit is how far one key can go, with the rest as the profile has them.
type KeyLimit struct {
	// Holds is nil if no value held, and Breaks if none broke a rule.
	Holds  *Value `json:"holds"`
	Breaks *Value `json:"breaks"`
	// Invalid is a value between them, or past Holds, whose run proved nothing.
	Invalid *Value `json:"invalid,omitempty"`
	// Broken lists the rules that Breaks broke.
	Broken []string `json:"broken,omitempty"`
	// From is when an outage or a spike began, in both directions.
	From string `json:"from,omitempty"`
	// The two values were each run again, if the budget allowed.
	AtHolds  *Recheck `json:"at_holds,omitempty"`
	AtBreaks *Recheck `json:"at_breaks,omitempty"`
}

// A Recheck counts the valid runs on seeds that had no part in a finding.
type Recheck struct {
	Seeds int `json:"fresh_seeds"`
	Broke int `json:"broke"`
}

// A Failure is a run that broke a rule, with all that did not matter taken out.
type Failure struct {
	// Settings is empty if the profile fails as it is.
	Settings Settings `json:"settings"`
	Broken   []string `json:"broken"`
	Seed     uint64   `json:"seed"`
	// Reasons give the figures that broke the rules.
	Reasons []string `json:"reasons"`
	// Events places the outage and the spike among the settings.
	Events map[string]Event `json:"events,omitempty"`
	// Unfinished says that the runs ended before it was fully shrunk.
	Unfinished bool `json:"unfinished,omitempty"`
	// WithinLimit says that it needs one key, at a value that held in the search for its limit.
	WithinLimit bool `json:"within_limit,omitempty"`
	// Perfect says that the profile's own network was taken out too.
	Perfect bool `json:"perfect_network"`
	// Bots and Duration are set where less than the profile's will do.
	Bots     int    `json:"bots,omitempty"`
	Duration string `json:"duration,omitempty"`
	// Set holds the values of --set that make the profile into this run.
	Set []string `json:"set"`
	// Profile is the text of found.yaml, for the mildest failure.
	Profile string `json:"profile,omitempty"`
	// WorstBot is the one to explain.
	WorstBot int      `json:"worst_bot"`
	Recheck  *Recheck `json:"recheck,omitempty"`
}

// An Event says when an outage or a spike begins, and which way.
type Event struct {
	From      string `json:"from"`
	Direction string `json:"direction"`
}

// A Run is a point on the map of a hunt.
type Run struct {
	Stage    Stage            `json:"stage"`
	Settings Settings         `json:"settings"`
	Events   map[string]Event `json:"events,omitempty"`
	Seed     uint64           `json:"seed"`
	Verdict  result.Verdict   `json:"verdict"`
	Broken   []string         `json:"broken,omitempty"`
	// Simplified says that it had fewer bots, less time or less of a network than the profile.
	Simplified bool `json:"simplified,omitempty"`
}

// A Stage is a part of a hunt.
type Stage string

// The stages.
const (
	Baseline     Stage = "baseline"
	Limits       Stage = "limits"
	Combinations Stage = "combinations"
	Confirming   Stage = "confirming"
	Shrinking    Stage = "shrinking"
)
