// Package result is the stored document of a run, and the merging of several.
//
// A Result keeps integers and histograms, from which every figure is derived,
// so shards and seeds merge exactly and in any order. Package record makes
// one, and package rule judges it.
package result

import (
	"encoding/json"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
)

// Past these shares, the tester itself may be what makes a figure bad.
const (
	// DistortingLateFrames makes a run Distorted.
	DistortingLateFrames = 0.01
	// DistortingMachineDrops bounds MachineDrops.
	DistortingMachineDrops = 0.001
)

// Format is the version of the JSON form of a Result. It changes only if an
// older loadbot would misread a newer file.
const Format = 1

// A Result holds all that is known of a run, and all that any report needs.
// It is safe for concurrent reading.
type Result struct {
	Format  int      `json:"format"`
	Version string   `json:"version"`
	Verdict Verdict  `json:"verdict"`
	Reasons []Reason `json:"reasons"`
	// Partial says that the run stopped before its duration.
	Partial bool `json:"partial"`
	// Distorted says that the tester was near its limit, in some shard or seed
	// at least, so that the figures are worse than the server deserves.
	Distorted bool `json:"distorted,omitempty"`
	// Warnings cast doubt on a figure, and Notes only inform.
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Blame lists the spans of trouble, each with its party.
	Blame  []Blame `json:"blame,omitempty"`
	Labels Labels  `json:"labels,omitempty"`
	Run    RunInfo `json:"run"`
	// Shard is set if this is one part of a run.
	Shard *Part `json:"shard,omitempty"`
	// Profile is resolved, in the form that a profile file takes.
	Profile json.RawMessage `json:"profile"`
	// Digest hashes every simulated figure of a virtual run.
	Digest string `json:"digest,omitempty"`

	Figures
	Groups  map[string]*Figures `json:"groups"`
	Phases  map[string]*Phase   `json:"phases"`
	Targets map[string]*Figures `json:"targets,omitempty"`

	// Estimate is nil unless the game may leave corrections without a cause.
	Estimate *estimate.Estimate `json:"estimated_causes,omitempty"`

	Thresholds   []Threshold `json:"thresholds"`
	Windows      []*Window   `json:"windows,omitempty"`
	WorstBots    []Bot       `json:"worst_bots"`
	WorstTargets []Target    `json:"worst_targets"`
	Timeline     []Point     `json:"timeline"`
	Bends        []Bend      `json:"bends,omitempty"`
	// Links, for programs, is "all" if every client had every socket on its link, and else "address".
	Links string `json:"links,omitempty"`
	Flows []Flow `json:"flows,omitempty"`
	// Steering lists the changes that were made to groups while the run went on.
	Steering []Steering `json:"steering,omitempty"`
	// Events are the spans in which a link's settings differed.
	Events []Span       `json:"events,omitempty"`
	Ticks  *TickProfile `json:"ticks,omitempty"`
	// ServerProfile is that of the first shard or seed that has one.
	ServerProfile *ServerProfile `json:"server_profile,omitempty"`
	// Seeds is set if the result pools several runs.
	Seeds *Seeds `json:"seeds,omitempty"`
	Cost  Cost   `json:"cost"`
}

// RunInfo is what a verdict or a report must know of how the run went.
type RunInfo struct {
	Driver    string `json:"driver"`
	Transport string `json:"transport"`
	Seed      uint64 `json:"seed"`
	// Bots is the profile's count, all shards included.
	Bots int `json:"bots"`
	// Command is the shell command that repeats the run, and CommandParts the
	// same as a structure. Older results have only the first.
	Command      string        `json:"command,omitempty"`
	CommandParts shell.Command `json:"command_parts,omitzero"`
	Started      time.Time     `json:"started,omitzero"`

	// LateFramesAllowed is the share of late frames above which the run is invalid.
	LateFramesAllowed float64 `json:"late_frames_allowed"`
	// LongestStall is the longest that the tester itself stood still.
	LongestStall Seconds `json:"longest_stall,omitempty"`
	// CanCarry estimates how many bots the machine could have kept on time.
	CanCarry int `json:"can_carry,omitempty"`
	// AbortedBy is the rule for which the run was stopped, since it could no longer hold.
	AbortedBy string `json:"aborted_by,omitempty"`
	// Interim says that the result was taken while the run was still going, as a checkpoint is.
	Interim bool `json:"interim,omitempty"`
	// StopRequested says that the run was told to end where it did, and so is judged by what it has.
	StopRequested bool `json:"stop_requested,omitempty"`
	// NoDigest says why the run cannot be repeated exactly, even on the virtual clock.
	NoDigest string `json:"no_digest,omitempty"`
	// ServerCrashed says that a server that loadbot started ended by itself, with an error.
	ServerCrashed bool `json:"server_crashed,omitempty"`
	// Faults each make the run invalid, as a plugin's death does.
	Faults []string `json:"faults,omitempty"`
	// PlayingFrom is when the last match began, in a run whose warm-up lasts until
	// then. Unplayed tells of one that did not in time, which makes the run invalid.
	PlayingFrom Seconds `json:"playing_from,omitempty"`
	Unplayed    string  `json:"unplayed,omitempty"`
	Evidence

	// The rest is filled in from the Spec and the Outcome.
	Clock clock.Kind `json:"clock"`
	// Tick is the profile's, unless the bots learnt it from the server.
	Tick       Seconds  `json:"tick"`
	TickLearnt bool     `json:"tick_learnt,omitempty"`
	Warmup     Seconds  `json:"warmup"`
	Duration   Seconds  `json:"duration"`
	Elapsed    Seconds  `json:"elapsed"`
	Groups     []string `json:"groups,omitempty"`
}

// SetCommand records the command that repeats the run.
func (r *RunInfo) SetCommand(c shell.Command) { r.Command, r.CommandParts = c.Line("run"), c }

// A Phase is a named span, with its own figures.
type Phase struct {
	From  Seconds `json:"from"`
	Until Seconds `json:"until"`
	Figures
	Groups map[string]*Figures `json:"groups"`
}

// Cost is what the run took of the machine.
type Cost struct {
	WallSeconds float64 `json:"wall_seconds"`
	CPUSeconds  float64 `json:"cpu_seconds"`
	MaxRSSBytes int64   `json:"max_rss_bytes"`
	BotTicks    int64   `json:"bot_ticks"`
	// Programs is zero unless the driver ran any. Their CPU time is part of
	// CPUSeconds, but MaxRSSBytes is loadbot's alone.
	Programs ProgramCost `json:"programs,omitzero"`
}

// ProgramCost is what the processes that loadbot started took together.
type ProgramCost struct {
	CPUSeconds  float64 `json:"cpu_seconds"`
	MaxRSSBytes int64   `json:"max_rss_bytes"`
}

// eachFigures visits every set of figures but the timeline's, in a fixed order.
// Place holds only the selectors.
func (r *Result) eachFigures(visitOne func(place Figure, f *Figures)) {
	visit := func(place Figure, f *Figures) {
		visitOne(place, f)
		if f.LeftOut != nil {
			visitOne(place, f.LeftOut)
		}
	}
	visit(Figure{}, &r.Figures)
	for _, group := range sortedKeys(r.Groups) {
		visit(Figure{Group: group}, r.Groups[group])
	}
	for _, name := range sortedKeys(r.Phases) {
		phase := r.Phases[name]
		visit(Figure{Phase: name}, &phase.Figures)
		for _, group := range sortedKeys(phase.Groups) {
			visit(Figure{Group: group, Phase: name}, phase.Groups[group])
		}
	}
	for _, target := range sortedKeys(r.Targets) {
		visit(Figure{Target: target}, r.Targets[target])
	}
}

// figuresAt returns the figures that place selects, or nil.
func (r *Result) figuresAt(place Figure) *Figures {
	all, groups := &r.Figures, r.Groups
	switch phase := r.Phases[place.Phase]; {
	case place.Target != "":
		return r.Targets[place.Target]
	case phase != nil:
		all, groups = &phase.Figures, phase.Groups
	case place.Phase != "":
		return nil
	}
	if place.Group != "" {
		return groups[place.Group]
	}
	return all
}

// derive works out the rates and ratios, once the integers are all in.
func (r *Result) derive() {
	r.eachFigures(r.deriveAt)
	for i := range r.Timeline {
		r.deriveAt(Figure{}, &r.Timeline[i].Figures)
	}
	r.Distorted = r.Distorted || r.Ratio(metric.FramesLate) > DistortingLateFrames
	for _, m := range r.Metrics {
		m.described = true
	}
}

func (r *Result) deriveAt(place Figure, f *Figures) {
	place.Phase = ""
	wholeRun := r.figuresAt(place)
	for _, m := range f.Metrics {
		m.derive(f, wholeRun)
	}
}

// PointStart returns when the i'th point of the timeline begins.
func (r *Result) PointStart(i int) Seconds {
	if i == 0 {
		return 0
	}
	return r.Timeline[i-1].At
}

// Runs is how many runs the result pools: 1, unless it has Seeds.
func (r *Result) Runs() int {
	if r.Seeds == nil {
		return 1
	}
	return len(r.Seeds.Values)
}
