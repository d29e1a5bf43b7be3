package rule_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

func TestVerdicts(t *testing.T) {
	const holds, broken = "rtt.max < 200ms", "rtt.max < 100ms"
	count := func(id metric.ID, n int) func(bot) { return func(b bot) { b.Count(id, 0, n) } }
	refused := func(b bot) { b.Count(metric.BotsStarted, 0, 3); b.CountCause(metric.BotsFailed, 0, "server full", 3) }
	stall := func(milliseconds float64) func(bot) {
		return func(b bot) { b.Observe(metric.BotLateness, 0, milliseconds) }
	}
	for name, c := range map[string]struct {
		rule   string
		play   func(bot)
		edit   func(*record.Outcome)
		want   result.Verdict
		reason string
	}{
		"no rules":                   {want: result.Pass},
		"a rule holds":               {rule: holds, want: result.Pass},
		"a rule is broken, narrowly": {rule: broken, want: result.Fail, reason: "rtt.max < 100ms was broken: it is 100.004 ms"},
		"no samples":                 {rule: "rewind.p99 < 1s", want: result.Invalid, reason: "had no samples"},
		"nobody in the group":        {rule: "corrections{group=train}.count < 1", want: result.Invalid, reason: "had no samples"},
		"bots failed":                {rule: holds, play: refused, want: result.Fail, reason: "3 of 4 bots failed to join: server full"},
		"a rule allows failures":     {rule: "bots_failed.ratio <= 75%", play: refused, want: result.Pass},
		"but not drops":              {rule: "bots_failed.count < 9", play: count(metric.BotsDropped, 1), want: result.Fail, reason: "lost the connection"},
		"10% of frames late":         {rule: holds, play: count(metric.FramesLate, 100), want: result.Pass},
		"more frames late":           {rule: holds, play: count(metric.FramesLate, 101), want: result.Invalid, reason: "fell behind: 10.1%"},
		"broken, 1% late":            {rule: broken, play: count(metric.FramesLate, 10), want: result.Fail, reason: "was broken"},
		"broken, more late":          {rule: broken, play: count(metric.FramesLate, 11), want: result.Invalid, reason: "may be to blame: 1.1%"},
		"broken, a short stall":      {rule: broken, play: stall(249), want: result.Fail, reason: "was broken"},
		"broken, a long stall":       {rule: broken, play: stall(250), want: result.Invalid, reason: "stalled for 250ms"},
		"holds despite a stall":      {rule: holds, play: stall(900), want: result.Pass},
		"1% of the journal lost":     {play: count(metric.JournalOverflow, 10), want: result.Pass},
		"more of the journal lost":   {play: count(metric.JournalOverflow, 11), want: result.Invalid, reason: "journal_overflow"},
		"what the machine can carry": {
			play: count(metric.FramesLate, 500), edit: func(o *record.Outcome) { o.Run.CanCarry = 1200 },
			want: result.Invalid, reason: "about 1,200 bots",
		},
		"a plugin died": {
			rule: broken, edit: func(o *record.Outcome) { o.Run.Faults = []string{"the plugin died"} },
			want: result.Invalid, reason: "the plugin died",
		},
		"nobody reported it": {
			rule: "corrections.count < 1", edit: func(o *record.Outcome) { o.Run.Unmeasured = []string{"corrections"} },
			want: result.Invalid, reason: "nothing reported corrections",
		},
		"stopped": {
			rule: holds, edit: func(o *record.Outcome) { o.Partial, o.Elapsed = true, 4*second },
			want: result.Invalid, reason: "stopped after 4s of 10s",
		},
		"a shard judges nothing": {
			rule: broken, play: refused, edit: func(o *record.Outcome) { o.Shard = result.Shard{Count: 2} }, want: result.Unjudged,
		},
		"but can be invalid": {
			play: count(metric.FramesLate, 500), edit: func(o *record.Outcome) { o.Shard = result.Shard{Count: 2} },
			want: result.Invalid, reason: "fell behind",
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := resulttest.Alone(func(b bot) {
				b.Observe(metric.RTT, 0, 100.004)
				b.Count(metric.BotFrames, 0, 1000)
				b.Count(metric.PlayerTicks, 0, 1000)
				if c.play != nil {
					c.play(b)
				}
			})
			run.Virtual, run.Edit = false, c.edit
			if c.rule != "" {
				run.Rules = []string{c.rule}
			}
			r := resulttest.Saved(t, run.Result(t))
			if r.Verdict != c.want || !strings.Contains(fmt.Sprint(r.Reasons), c.reason) || (c.reason == "") != (len(r.Reasons) == 0) {
				t.Errorf("got %s for %q, want %s for %q", r.Verdict, r.Reasons, c.want, c.reason)
			}
		})
	}
}

func TestTheMachinesDropsWarnAndCastDoubtPastOneLimit(t *testing.T) {
	for dropped, want := range map[int]result.Verdict{10: result.Fail, 11: result.Invalid} {
		run := resulttest.Alone(func(b bot) {
			b.Count(metric.PacketsUp, 0, 6000)
			b.Count(metric.PacketsDown, 0, 4000)
			b.CountCause(metric.PacketsDropped, 0, metric.CauseMachine, dropped)
		})
		run.Rules = []string{"packets_up.count == 0"}
		r := run.Result(t)
		if warned := strings.Contains(fmt.Sprint(r.Warnings), "this machine dropped 11 datagrams"); r.Verdict != want || warned != (want == result.Invalid) {
			t.Errorf("with %d of 10,000 dropped, the verdict is %s and the warnings are %q", dropped, r.Verdict, r.Warnings)
		}
	}
}

func TestARunInWhichNobodyPlayedDoesNotPass(t *testing.T) {
	run := resulttest.New()
	run.Warmup, run.Play = 5*second, func(b bot) { b.Join(0); b.Disconnect(second) }
	if r := run.Result(t); r.Verdict != result.Invalid || !r.Has(result.NoSamples) {
		t.Errorf("got %s for %q", r.Verdict, r.Reasons)
	}
	run.Rules = []string{"bots_joined.ratio == 1"}
	if r := run.Result(t); r.Verdict != result.Pass {
		t.Errorf("a test of joining alone got %s for %q", r.Verdict, r.Reasons)
	}
	run.Rules, run.Play = []string{"bots_failed.count == 0"}, func(bot) {}
	if r := run.Result(t); r.Verdict != result.Invalid || !r.Has(result.NoSamples) {
		t.Errorf("a test of joining in which nobody tried got %s for %q", r.Verdict, r.Reasons)
	}
}

func TestARuleExcusesOnlyTheLostBotsThatItSelects(t *testing.T) {
	for selectors, want := range map[string]result.Verdict{
		"":                result.Pass,
		"{cause=timeout}": result.Fail,
		"{cause=kicked} {cause=kicked,group=home}": result.Fail,
		"{cause=kicked} {cause=silent}":            result.Pass,
		"{group=home}":                             result.Fail,
		"{group=home} {group=train}":               result.Pass,
		"{group=home} {group=train,cause=silent}":  result.Pass,
		"{group=home} {group=train,cause=kicked}":  result.Fail,
		"{phase=early} {phase=sooner}":             result.Fail,
		"{phase=early} {phase=late}":               result.Pass,
		"{target=10.0.0.1:1}":                      result.Fail,
		"{target=10.0.0.1:1} {target=10.0.0.2:1}":  result.Pass,
		"{target=10.0.0.1:1} {group=home}":         result.Fail,
	} {
		run := resulttest.New()
		run.Bots, run.Targets = 2, []string{"10.0.0.1:1", "10.0.0.2:1"}
		run.Phases = []result.Span{{Name: "sooner", Until: second}, {Name: "early", Until: 2 * second}, {Name: "late", From: 2 * second, Until: 10 * second}}
		run.Play = func(b bot) {
			b.Join(0)
			b.CountCause(metric.BotsDropped, time.Duration(b.Number)*5*second, []string{"kicked", "silent"}[b.Number], 1)
		}
		for selector := range strings.SplitSeq(selectors, " ") {
			run.Rules = append(run.Rules, "bots_dropped"+selector+".count < 5")
		}
		if r := run.Result(t); r.Verdict != want {
			t.Errorf("%q: got %s for %q", run.Rules, r.Verdict, r.Reasons)
		}
	}
}

func TestAPartialRunsRatesCoverTheTimeThatItRan(t *testing.T) {
	run := resulttest.Alone(func(b bot) { b.Count(metric.Shots, 0, 10) })
	run.Edit = func(o *record.Outcome) { o.Partial, o.Elapsed = true, 2500*ms }
	r := run.Result(t)
	resulttest.WantFigures(t, r, map[string]float64{"shots.rate": 4})
	if len(r.Timeline) != 3 {
		t.Errorf("the timeline has %d points, want 3", len(r.Timeline))
	}
}

func TestNobodyIsBlamedForTheSilenceAfterARunBrokeOff(t *testing.T) {
	run := resulttest.Alone(func(b bot) { b.CountCause(metric.TicksMissing, 0, metric.CauseServer, 60) })
	run.Edit = func(o *record.Outcome) {
		o.Run.Faults, o.Partial, o.Elapsed = []string{"a client stopped answering"}, true, 4*second
	}
	if r := run.Result(t); r.Has(result.LostBots) {
		t.Errorf("the reasons are %+v", r.Reasons)
	}
}
