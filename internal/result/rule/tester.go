package rule

import (
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

const (
	// Past doubtfulStall, the tester may be what broke a rule.
	doubtfulStall = 250 * time.Millisecond
	// maxLeftOut is the share of the bots' time that the tester's stalls may spoil.
	maxLeftOut = 0.8
)

// A client that has missed some ticks deepens its buffer, so these show a stall for seconds after it.
var lingering = []metric.ID{metric.InputQueueDelay, metric.InputLatency, metric.InputLead, metric.InputQueueDepth, metric.BufferTarget}

// judgeLateness makes a run invalid in which the tester was late too often, whatever its rules say.
func judgeLateness(whole, calm *result.Result) {
	switch late, allowed := whole.Ratio(metric.FramesLate), whole.Run.LateFramesAllowed; {
	case late > allowed:
		whole.Because(result.TesterBehind, "the bots fell behind: %s of their frames began over a tick late, and late_frames_allowed is %s; %s",
			result.Beside(late, allowed, result.Share), result.Quantity(allowed, result.Share), lighterLoad(whole))
	case calm.LeftOutShare() > max(maxLeftOut, allowed):
		whole.Because(result.TesterBehind, "the bots fell behind so often that %s of their time could not be measured; %s",
			result.Quantity(calm.LeftOutShare(), result.Share), lighterLoad(whole))
	}
}

func lighterLoad(r *result.Result) string {
	if r.Run.CanCarry > 0 {
		return fmt.Sprintf("this machine could carry about %s bots", units.Number(float64(r.Run.CanCarry)))
	}
	return "run fewer bots on this machine, or use a quieter one"
}

// doubtTester keeps a failure from being laid on the server when the tester may have caused it.
// One rule that is broken beyond the tester's doing is enough for the failure to stand.
func doubtTester(whole, calm *result.Result, rules []Rule) {
	if !whole.Has(result.BrokenRule, result.LostBots) || whole.Has(result.TesterBehind) || stalledBeyondDoubt(whole, calm, rules) {
		return
	}
	doubt, stands := testerDoubt(whole), whole.Has(result.LostBots)
	for i, t := range whole.Thresholds {
		stands = stands || t.Value != nil && !t.Pass && !mayBeTesters(calm, rules[i], t)
	}
	if doubt == "" && !stands {
		doubt = fmt.Sprintf("it stalled for up to %s, and the rules may hold without that; run it again on a quieter machine", whole.LongestStall())
	}
	if doubt != "" {
		whole.Because(result.TesterBehind, "the tester may be to blame: %s", doubt)
	}
}

// mayBeTesters reports whether the tester's stalls could be all that broke a rule.
func mayBeTesters(calm *result.Result, rule Rule, t result.Threshold) bool {
	f, stall := rule.Figure, calm.LongestStall()
	value, ok := calm.Lookup(f)
	switch {
	case calm.LeftOut == nil && !calm.Blames(blame.Tester) || result.NeverLeftOut(f.Metric):
		return false
	case !ok || rule.Holds(value):
		return true
	case t.Worst != nil:
		return slices.ContainsFunc(calm.Blame, func(b result.Blame) bool {
			return b.Party == blame.Tester && b.From < t.Worst.Until && t.Worst.From < b.Until+result.Seconds(doubtfulStall)
		})
	case f.Target != "" || f.Metric == result.NameOf(metric.CorrectionRate): // These leave nothing out.
		return calm.LeftOutShare() > result.DistortingLateFrames || f.Unit == metric.Milliseconds && rule.Holds(value-metric.Ms(time.Duration(stall)))
	case !slices.ContainsFunc(lingering, func(id metric.ID) bool { return result.NameOf(id) == f.Metric }):
		return false
	case f.Unit == metric.Milliseconds:
		return rule.Holds(value - metric.Ms(time.Duration(stall)))
	}
	return rule.Holds(value - stall.Float()/calm.Run.Tick.Float())
}

// showCalm gives each threshold the value that the figures show, unless it would belie the outcome.
func showCalm(calm *result.Result, rules []Rule) {
	for i := range calm.Thresholds {
		t := &calm.Thresholds[i]
		value, ok := calm.Lookup(rules[i].Figure)
		if !ok || t.Value == nil || rules[i].Holds(value) != t.Pass {
			continue
		}
		before := t.Reason()
		t.Value = &value
		if i := slices.IndexFunc(calm.Reasons, func(reason result.Reason) bool { return reason.Text == before }); i >= 0 {
			calm.Reasons[i].Text = t.Reason()
		}
	}
}

func testerDoubt(r *result.Result) string {
	if late := r.Ratio(metric.FramesLate); late > result.DistortingLateFrames {
		return fmt.Sprintf("%s of bot frames began over a tick late; %s", result.Beside(late, result.DistortingLateFrames, result.Share), lighterLoad(r))
	}
	if stall := r.LongestStall(); time.Duration(stall) >= doubtfulStall {
		return fmt.Sprintf("it stalled for %s; run it again on a quieter machine", stall)
	}
	if dropped := r.MachineDrops(); dropped > result.DistortingMachineDrops {
		return fmt.Sprintf("this machine dropped %s of the datagrams; if they came in bursts, raise the sysctl net.core.rmem_max, and otherwise %s",
			result.Beside(dropped, result.DistortingMachineDrops, result.Share), lighterLoad(r))
	}
	return ""
}
