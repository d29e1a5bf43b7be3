package rule

import (
	"fmt"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

// maxJournalOverflow is the share of player ticks that may go unreported.
const maxJournalOverflow = 0.01

// Judge sets a result's thresholds, reasons and verdict. It keeps the reasons
// that a merge has already found.
func Judge(r *result.Result, texts []string) error {
	v := For(r)
	rules := make([]Rule, len(texts))
	for i, text := range texts {
		var err error
		if rules[i], err = v.ParseRule(text); err != nil {
			return err
		}
	}
	// Leaving samples out may spare the server the blame, but must never earn it a pass.
	whole := r.WithLeftOut()
	judge(whole, r, rules)
	r.Verdict, r.Reasons, r.Thresholds, r.Warnings = whole.Verdict, whole.Reasons, whole.Thresholds, whole.Warnings
	showCalm(r, rules)
	return nil
}

// judge takes a result with all of its samples. Calm is the same without those that the tester has spoilt.
func judge(r, calm *result.Result, rules []Rule) {
	r.Thresholds = []result.Threshold{}
	r.Reasons = append([]result.Reason{}, r.Reasons...)
	judgeTester(r)
	judgeLateness(r, calm)
	judged := r.Shard == nil && (r.Run.Duration > 0 || len(rules) > 0)
	if judged {
		if r.Run.Unplayed != "" {
			r.Because(result.NoSamples, "%s", r.Run.Unplayed)
		}
		judgeLostBots(r, rules)
		judgeCrash(r)
		judgeRules(r, rules)
		judgeMissingTicks(r, calm, rules)
		judgeReconnects(r, rules)
		judgeAbort(r)
		judgeStopRequest(r)
		doubtTester(r, calm, rules)
		// Rules that had samples without a connected bot are about joining, which someone must have tried.
		tried := r.Metrics.Count(result.NameOf(metric.BotsJoined))+r.Metrics.Count(result.NameOf(metric.BotsFailed)) > 0
		if len(r.Reasons) == 0 && r.BotMicroseconds == 0 && (len(rules) == 0 || !tried) {
			r.Because(result.NoSamples, "no bot was connected while the figures were taken: lengthen duration, or let the bots join sooner")
		}
	}
	switch {
	case r.Has(result.TesterBehind, result.NoSamples, result.Unproven, result.Fault, result.Stopped):
		r.Verdict = result.Invalid
	case len(r.Reasons) > 0:
		r.Verdict = result.Fail
	case judged:
		r.Verdict = result.Pass
	default:
		r.Verdict = result.Unjudged
	}
}

// judgeTester finds what makes a run invalid whatever its rules say.
func judgeTester(r *result.Result) {
	for _, fault := range r.Run.Faults {
		r.Because(result.Fault, "%s", fault)
	}
	switch {
	case r.Run.Interim && r.Seeds != nil:
		r.Because(result.Stopped, "this is a checkpoint of the first %s: the rest are still running, or were killed", units.Plural(r.Runs(), "seed"))
	case r.Run.Interim:
		r.Because(result.Stopped, "this is a checkpoint, taken after %s of %s: the run is still going, or was killed", r.Run.Elapsed, r.Run.Duration)
	case !r.Partial || r.Run.Duration == 0 || r.Run.AbortedBy != "" || r.Run.StopRequested && r.Shard == nil:
	case r.Run.Elapsed < r.Run.Duration:
		r.Because(result.Stopped, "the run was stopped after %s of %s", r.Run.Elapsed, r.Run.Duration)
	default:
		// Other shards or seeds reached the end.
		r.Because(result.Stopped, "a part of the run was stopped before its end")
	}
	if lost := r.Ratio(metric.JournalOverflow); lost > maxJournalOverflow {
		r.Because(result.Fault, "the figures of %s of player ticks never reached the bots (journal_overflow), and at most %s may be missing",
			result.Beside(lost, maxJournalOverflow, result.Share), result.Quantity(maxJournalOverflow, result.Share))
	}
}

func judgeRules(r *result.Result, rules []Rule) {
	// A Doubt may depend on which other rules there are.
	for _, rule := range rules {
		r.Thresholds = append(r.Thresholds, result.Threshold{Rule: rule.Text, Figure: rule.Figure.String(), Limit: rule.Limit, Unit: rule.Figure.Unit})
	}
	for i, rule := range rules {
		t, doubt := &r.Thresholds[i], r.Doubt(rule.Figure)
		value, ok := r.Lookup(rule.Figure)
		// A rule that the samples at hand break is broken, whatever else is missing.
		ok = ok && (doubt == "" || !rule.Holds(value) && r.Run.Lacks(rule.Figure) == "")
		if ok {
			t.Value, t.Pass = &value, rule.Holds(value)
			t.Pending = r.Run.Interim && !t.Pass && (rule.needsMore(value) || awaitsBots(r, rule))
		} else if r.BotMicroseconds > 0 { // With nobody in the game, that is the reason.
			t.Doubt = doubt
		}
		if w := r.Window(rule.Figure); w != nil {
			t.Worst = w.Worst
		}
		switch {
		case r.Run.AbortedBy != "" && r.Run.AbortedBy != rule.Text && !(ok && rule.Overshot(value)):
			// It might have held by the end.
		case t.Pending, r.Run.StopRequested && (!ok || rule.needsMore(value)):
		case !ok:
			r.Because(result.Unproven, "%s", t.Reason())
		case !t.Pass:
			r.Because(result.BrokenRule, "%s", t.Reason())
		}
	}
}

// awaitsBots reports whether a rule is on the share of bots that have joined, of which none has failed to.
func awaitsBots(r *result.Result, rule Rule) bool {
	f := rule.Figure
	return f.Metric == result.NameOf(metric.BotsJoined) && f.Stat == result.Ratio && r.Metrics.Count(result.NameOf(metric.BotsFailed)) == 0
}

// judgeStopRequest lets a run that was told to stop fail by what it has, but never pass.
func judgeStopRequest(r *result.Result) {
	run := r.Run
	switch {
	case !run.StopRequested:
	case r.Has(result.BrokenRule, result.LostBots):
		r.Warnings = append(r.Warnings, fmt.Sprintf("the run was stopped after %s of %s: all figures are those so far", run.Elapsed, run.Duration))
	default:
		r.Because(result.Stopped, "the run was stopped after %s of %s", run.Elapsed, run.Duration)
	}
}

// judgeAbort explains a run that was stopped because it could no longer pass.
func judgeAbort(r *result.Result) {
	run := r.Run
	switch {
	case run.AbortedBy == "":
	case r.Has(result.BrokenRule, result.LostBots):
		r.Warnings = append(r.Warnings, fmt.Sprintf("the run was stopped after %s of %s, since %s could no longer hold: all figures are those so far",
			run.Elapsed, run.Duration, run.AbortedBy))
	default:
		r.Because(result.Stopped, "the run was stopped after %s of %s for %s, which late samples then mended: run it without --abort-on-fail",
			run.Elapsed, run.Duration, run.AbortedBy)
	}
}
