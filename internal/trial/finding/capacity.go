package finding

import (
	"encoding/json"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/stats"
)

// UsualRule judges a search for which the user gave none. Bots that fail or
// drop need no rule, since they fail any run.
const UsualRule = "tick_overruns.ratio < 1%"

// A Capacity holds all that a search for the most bots found, and all that any view of it needs.
type Capacity struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	// MaxBots is the most that passed, or 0.
	MaxBots int `json:"max_bots"`
	// Unjudged tells why the counts that passed prove nothing, and what to set. MaxBots is then 0.
	Unjudged string `json:"unjudged,omitempty"`
	// LimitedBy is empty if the search was stopped before it met a limit.
	LimitedBy Limit `json:"limited_by,omitempty"`
	// Verdict is Pass if the search ended and some count passed.
	Verdict result.Verdict `json:"verdict"`
	Partial bool           `json:"partial"`
	// Name is the profile's path or shipped name.
	Name string `json:"name"`
	// Profile is the one that the steps scale, with the rules that judge them.
	Profile json.RawMessage `json:"profile"`
	Notes   []string        `json:"notes,omitempty"`
	Columns []Column        `json:"columns"`
	// Steps are in the order tried, with one for each count.
	Steps []Step `json:"steps"`
	// ServerProfile is that of the least count that failed.
	ServerProfile *StepProfile `json:"server_profile,omitempty"`
	// Hold is how long each count was judged for, if they were the steps of a ramp.
	Hold      result.Seconds `json:"hold,omitempty"`
	PerPlayer *PerPlayer     `json:"per_player,omitempty"`
}

// PerPlayer is what one more player costs the server. A figure is nil unless it was read with three counts at least.
type PerPlayer struct {
	ServerCPU    *PlayerCost `json:"server_cpu,omitempty"`
	ServerMemory *PlayerCost `json:"server_memory,omitempty"`
}

// A PlayerCost is the slope of the line that fits a figure best, over so many Counts of players.
type PlayerCost struct {
	Estimate float64        `json:"estimate"`
	Interval stats.Interval `json:"interval"`
	Unit     metric.Unit    `json:"unit"`
	Counts   int            `json:"counts"`
	// Available is how much the machine has, in Unit.
	Available    float64 `json:"available"`
	FillsMachine *Fill   `json:"fills_machine,omitempty"`
	// FillsCore is the limit of a server that does its work on one thread.
	FillsCore *Fill `json:"fills_core,omitempty"`
}

// A Fill is the number of players at which such a line reaches a limit.
type Fill struct {
	Estimate float64        `json:"estimate"`
	Interval stats.Interval `json:"interval"`
}

// A StepProfile is what watch.pprof took of a run with so many bots.
type StepProfile struct {
	Bots int `json:"bots"`
	result.ServerProfile
}

// A Limit is what kept the count from rising.
type Limit string

// The limits. With any but ByThresholds, the server may well carry more.
const (
	ByThresholds Limit = "thresholds"
	ByTester     Limit = "tester"
	ByMaxBots    Limit = "max_bots"
)

// A Step is one bot count.
type Step struct {
	Bots int `json:"bots"`
	// Attempt is the run that stands for the step.
	Attempt
	// Attempts lists all its runs, if it was in doubt and so repeated.
	Attempts []Attempt `json:"attempts,omitempty"`
}

// Runs lists the step's runs, be they one or several.
func (s Step) Runs() []Attempt {
	if s.Attempts == nil {
		return []Attempt{s.Attempt}
	}
	return s.Attempts
}

// An Attempt is what is kept of one run.
type Attempt struct {
	Verdict    result.Verdict     `json:"verdict"`
	Reasons    []string           `json:"reasons"`
	Figures    map[string]float64 `json:"figures"`
	Thresholds []result.Threshold `json:"thresholds"`
	// Distorted says that the tester was near its limit.
	Distorted     bool                  `json:"distorted,omitempty"`
	ServerProfile *result.ServerProfile `json:"-"`
}
