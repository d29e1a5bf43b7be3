package result

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
)

// A Verdict is what a run proves.
type Verdict string

// The verdicts.
const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
	// Invalid says that the run proves nothing.
	Invalid Verdict = "invalid"
	// Unjudged is the verdict of a sound shard, and of a server on its own.
	Unjudged Verdict = "unjudged"
)

// A Reason is one ground for a verdict other than Pass. JSON holds its text alone.
type Reason struct {
	// Kind is 0 in a result that was read from a file.
	Kind ReasonKind
	Text string
}

// ReasonKind tells reasons apart.
type ReasonKind uint8

// The kinds of reason. The first two make a run fail, and the rest make it invalid.
const (
	BrokenRule ReasonKind = iota + 1
	// LostBots is for bots that failed, dropped or were met with silence, with no rule on that counter.
	LostBots
	// TesterBehind is for a tester that fell behind or stalled.
	TesterBehind
	// NoSamples is for a run in which nobody played, or too much has no figures.
	NoSamples
	// Unproven is for a rule with nothing to judge, or with a Doubt.
	Unproven
	// Fault is for one of RunInfo.Faults, a journal that overflowed, or an invalid shard.
	Fault
	// Stopped is for a partial run.
	Stopped
)

// String returns the text.
func (r Reason) String() string { return r.Text }

// MarshalJSON writes the text.
func (r Reason) MarshalJSON() ([]byte, error) { return marshal(r.Text) }

// UnmarshalJSON reads the text.
func (r *Reason) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &r.Text) }

// A Threshold is a rule and how it fared.
type Threshold struct {
	Rule   string `json:"rule"`
	Figure string `json:"figure"`
	// Value is nil if the figure had no samples, or held only with a Doubt.
	Value *float64 `json:"value"`
	// Limit and Value are in Unit.
	Limit float64     `json:"limit"`
	Unit  metric.Unit `json:"unit,omitempty"`
	Pass  bool        `json:"pass"`
	// Pending says, in mid-run, that the rule lacks only what may still come, such as bots that have yet to join.
	Pending bool `json:"pending,omitempty"`
	// Doubt tells why the figure proves nothing, if it does not.
	Doubt string `json:"doubt,omitempty"`
	// Worst is the span that Value is from, if the figure has a window.
	Worst *Reading `json:"worst,omitempty"`
}

var inTicks = regexp.MustCompile(`(?i)ticks?$`)

// LimitInTicks reports whether a rule's limit is a number of the server's ticks.
func LimitInTicks(rule string) bool { return inTicks.MatchString(rule) }

// Measured writes the threshold's value for a reader.
func (t Threshold) Measured() string {
	switch {
	case t.Doubt != "":
		return "no evidence"
	case t.Value == nil:
		return "no samples"
	}
	text := Beside(*t.Value, t.Limit, t.Unit)
	if t.Worst != nil {
		text += fmt.Sprintf(" from %s to %s", t.Worst.From, t.Worst.Until)
		if t.Worst.Seed != nil {
			text += fmt.Sprintf(" of seed %d", *t.Worst.Seed)
		}
	}
	if t.Unit == metric.Milliseconds && LimitInTicks(t.Rule) {
		text += ", with the limit at " + Beside(t.Limit, *t.Value, t.Unit)
	}
	return text
}

// Broken reports whether the rule had samples to judge, does not hold, and is not Pending.
func (t Threshold) Broken() bool { return t.Value != nil && !t.Pass && !t.Pending }

// Reason says why the threshold did not pass, or nothing if it did.
func (t Threshold) Reason() string {
	switch {
	case t.Doubt != "":
		return t.Rule + " proves nothing: " + t.Doubt
	case t.Value == nil:
		return t.Rule + " had no samples to judge"
	case t.Pending:
		return t.Rule + " does not hold yet: it is " + t.Measured()
	case !t.Pass:
		return t.Rule + " was broken: it is " + t.Measured()
	}
	return ""
}

// Has reports whether the result has a reason of one of these kinds.
func (r *Result) Has(kinds ...ReasonKind) bool {
	return slices.ContainsFunc(r.Reasons, func(reason Reason) bool { return slices.Contains(kinds, reason.Kind) })
}

// Because adds a reason.
func (r *Result) Because(kind ReasonKind, format string, args ...any) {
	r.Reasons = append(r.Reasons, Reason{kind, fmt.Sprintf(format, args...)})
}

// Ratio returns a standard counter's overall ratio, or 0 if it has none.
func (r *Result) Ratio(id metric.ID) float64 {
	ratio, _ := r.Metrics[NameOf(id)].Stat(Ratio)
	return ratio
}

// LostToServerExit reports whether any bot failed or was dropped because its server had exited.
func (r *Result) LostToServerExit() bool {
	return slices.ContainsFunc([]metric.ID{metric.BotsFailed, metric.BotsDropped}, func(id metric.ID) bool {
		lost, _ := r.Lookup(Figure{Metric: NameOf(id), Cause: blame.ServerExited, Stat: Count})
		return lost > 0
	})
}

// LongestStall is the longest that the tester stood still or kept a bot waiting.
func (r *Result) LongestStall() Seconds {
	ms, _ := r.Metrics[NameOf(metric.BotLateness)].Stat(Max)
	return max(r.Run.LongestStall, Seconds(ms*float64(time.Millisecond)))
}

// MachineDrops is the share of the bots' datagrams that their own machine lost.
func (r *Result) MachineDrops() float64 {
	carried := r.Metrics.Count(NameOf(metric.PacketsUp)) + r.Metrics.Count(NameOf(metric.PacketsDown))
	// What overflowed a socket was never counted as carried.
	return r.droppedByMachine() / max(float64(carried)+r.droppedByMachine(), 1)
}

func (r *Result) droppedByMachine() float64 {
	n, _ := r.Lookup(Figure{Metric: NameOf(metric.PacketsDropped), Cause: metric.CauseMachine, Stat: Count})
	return n
}
