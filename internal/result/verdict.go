package result

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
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
	// LostBots is for bots that failed or dropped, with no rule on that counter.
	LostBots
	// TesterBehind is for a tester that fell behind or stalled.
	TesterBehind
	// NoSamples is for a rule with nothing to judge, or a run in which nobody played.
	NoSamples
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
	// Value is nil if the figure had no samples.
	Value *float64 `json:"value"`
	// Limit and Value are in Unit.
	Limit float64     `json:"limit"`
	Unit  metric.Unit `json:"unit,omitempty"`
	Pass  bool        `json:"pass"`
}

// Measured writes the threshold's value for a reader.
func (t Threshold) Measured() string {
	if t.Value == nil {
		return "no samples"
	}
	return beside(*t.Value, t.Limit, t.Unit)
}

// Reason says why the threshold did not pass, or nothing if it did.
func (t Threshold) Reason() string {
	switch {
	case t.Value == nil:
		return t.Rule + " had no samples to judge"
	case !t.Pass:
		return t.Rule + " was broken: it is " + t.Measured()
	}
	return ""
}

const (
	// Above doubtfulLateFrames, or from doubtfulStall, the tester may be what broke a rule.
	doubtfulLateFrames = 0.01
	doubtfulStall      = 250 * time.Millisecond
	// maxJournalOverflow is the share of player ticks that may go unreported.
	maxJournalOverflow = 0.01
)

// judge sets the thresholds, reasons and verdict. It keeps the reasons that a
// merge has already found.
func (r *Result) judge(rules []Rule) {
	r.Thresholds = []Threshold{}
	r.Reasons = append([]Reason{}, r.Reasons...)
	r.judgeTester()
	judged := r.Shard == nil && (r.Run.Duration > 0 || len(rules) > 0)
	if judged {
		r.judgeLostBots(rules)
		r.judgeRules(rules)
		r.doubtTester()
		// Rules that had samples without a connected bot are about joining, which someone must have tried.
		tried := r.Metrics.Count(nameOf(metric.BotsJoined))+r.Metrics.Count(nameOf(metric.BotsFailed)) > 0
		if len(r.Reasons) == 0 && r.BotMicroseconds == 0 && (len(rules) == 0 || !tried) {
			r.because(NoSamples, "no bot was connected while the figures were taken: lengthen duration, or let the bots join sooner")
		}
	}
	switch {
	case r.Has(TesterBehind, NoSamples, Fault, Stopped):
		r.Verdict = Invalid
	case len(r.Reasons) > 0:
		r.Verdict = Fail
	case judged:
		r.Verdict = Pass
	default:
		r.Verdict = Unjudged
	}
}

// Has reports whether the result has a reason of one of these kinds.
func (r *Result) Has(kinds ...ReasonKind) bool {
	return slices.ContainsFunc(r.Reasons, func(reason Reason) bool { return slices.Contains(kinds, reason.Kind) })
}

func (r *Result) because(kind ReasonKind, format string, args ...any) {
	r.Reasons = append(r.Reasons, Reason{kind, fmt.Sprintf(format, args...)})
}

func (r *Result) ratio(id metric.ID) float64 {
	ratio, _ := r.Metrics[nameOf(id)].Stat(Ratio)
	return ratio
}

// judgeTester finds what makes a run invalid whatever its rules say.
func (r *Result) judgeTester() {
	for _, fault := range r.Run.Faults {
		r.because(Fault, "%s", fault)
	}
	switch {
	case !r.Partial || r.Run.Duration == 0:
	case r.Run.Elapsed < r.Run.Duration:
		r.because(Stopped, "the run was stopped after %s of %s", r.Run.Elapsed, r.Run.Duration)
	default:
		// Other shards or seeds reached the end.
		r.because(Stopped, "a part of the run was stopped before its end")
	}
	if late, allowed := r.ratio(metric.FramesLate), r.Run.LateFramesAllowed; late > allowed {
		r.because(TesterBehind, "the bots fell behind: %s of their frames began over a tick late, and late_frames_allowed is %s; %s",
			beside(late, allowed, Share), Quantity(allowed, Share), r.lighterLoad())
	}
	if lost := r.ratio(metric.JournalOverflow); lost > maxJournalOverflow {
		r.because(Fault, "the figures of %s of player ticks never reached the bots (journal_overflow), and at most %s may be missing",
			beside(lost, maxJournalOverflow, Share), Quantity(maxJournalOverflow, Share))
	}
}

func (r *Result) lighterLoad() string {
	if r.Run.CanCarry > 0 {
		return fmt.Sprintf("this machine could carry about %s bots", Number(float64(r.Run.CanCarry)))
	}
	return "run fewer bots on this machine, or use a quieter one"
}

func (r *Result) judgeRules(rules []Rule) {
	for _, rule := range rules {
		t := Threshold{Rule: rule.Text, Figure: rule.Figure.String(), Limit: rule.Limit, Unit: rule.Figure.Unit}
		value, ok := r.Lookup(rule.Figure)
		if ok {
			t.Value, t.Pass = &value, rule.Holds(value)
		}
		r.Thresholds = append(r.Thresholds, t)
		switch {
		case !ok:
			r.because(NoSamples, "%s", t.Reason())
		case !t.Pass:
			r.because(BrokenRule, "%s", t.Reason())
		}
	}
}

// doubtTester keeps a failure from being laid on the server when the tester
// may have caused it.
func (r *Result) doubtTester() {
	if !r.Has(BrokenRule, LostBots) || r.Has(TesterBehind) {
		return
	}
	if late := r.ratio(metric.FramesLate); late > doubtfulLateFrames {
		r.because(TesterBehind, "the tester may be to blame: %s of bot frames began over a tick late; %s",
			beside(late, doubtfulLateFrames, Share), r.lighterLoad())
	} else if stall := r.LongestStall(); time.Duration(stall) >= doubtfulStall {
		r.because(TesterBehind, "the tester may be to blame: it stalled for %s; run it again on a quieter machine", stall)
	}
}

// LongestStall is the longest that the tester stood still or kept a bot waiting.
func (r *Result) LongestStall() Seconds {
	ms, _ := r.Metrics[nameOf(metric.BotLateness)].Stat(Max)
	return max(r.Run.LongestStall, Seconds(ms*float64(time.Millisecond)))
}
