package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

// Options changes a Summary.
type Options struct {
	Theme Theme
	// Verbose shows every metric, group and slow tick.
	Verbose bool
	// SavedAs is where the result is saved, if it is, as one word of a shell command.
	SavedAs string
}

// Summary sums a result up for a terminal: the verdict first, and last the next command to try.
func Summary(r *result.Result, o Options) string {
	d := &Document{Verdict: r.Verdict, Headline: headline(r), Remarks: verdictRemarks(r, r.Thresholds)}
	d.add("", figuresOf(r, o.Verbose)...)
	if next := nextStep(r, o.SavedAs); next.command != "" {
		d.add("", block{Topics: []topic{{title: "Next", facts: []fact{{after: next.purpose + ":"}}}}, Code: indent + next.command})
	}
	return d.Text(o.Theme)
}

// writeMarkdown writes the summary with its thresholds as a table.
func writeMarkdown(w io.Writer, r *result.Result) error {
	d := &Document{Verdict: r.Verdict, Headline: headline(r), Remarks: verdictRemarks(r, nil)}
	rules := each(r.Thresholds, func(t result.Threshold) []string { return []string{emoji[outcomeOf(t)], t.Rule, t.Measured()} })
	d.add("", block{Table: Table{Head: []string{"", "Threshold", "measured"}, Rows: rules, Labels: 2}})
	d.add("", append(figuresOf(r, false), block{Legend: []string{"To run it again:"}, Code: r.Run.Command})...)
	_, err := io.WriteString(w, d.Markdown())
	return err
}

func figuresOf(r *result.Result, verbose bool) []block {
	tables := each(breakdowns(r, verbose), func(t Table) block { return block{Table: t, Compact: true} })
	return append([]block{{Topics: topicsOf(r, verbose)}}, tables...)
}

// headline says what was run, and ends with its labels.
func headline(r *result.Result) []string {
	labels := each(r.Labels.Names(), func(name string) string { return units.Printable(name + ": " + r.Labels[name]) })
	return append(whatWasRun(r), labels...)
}

func whatWasRun(r *result.Result) []string {
	run := r.Run
	what := fmt.Sprintf("%s for %s", units.Plural(run.Bots, run.Driver+" bot"), run.Elapsed)
	if run.Duration == 0 {
		served := []string{fmt.Sprintf("served %s for %s", run.Driver, run.Elapsed)}
		if run.Bots == 0 && r.Metrics["bots_started"] == nil {
			return served // It kept its players to itself.
		}
		return append(served, units.Plural(run.Bots, "player")+" at most")
	}
	parts := []string{what}
	if r.Shard != nil {
		parts[0] = fmt.Sprintf("shard %s of %s", r.Shard, what)
	}
	if run.PlayingFrom > run.Warmup {
		parts = append(parts, fmt.Sprintf("playing from %s", result.Seconds(time.Duration(run.PlayingFrom).Round(100*time.Millisecond))))
	} else if run.Warmup > 0 {
		parts = append(parts, fmt.Sprintf("%s of warm-up", run.Warmup))
	}
	if len(r.Steering) > 0 {
		parts = append(parts, "steered "+units.Plural(len(r.Steering), "time"))
	}
	parts = append(parts, string(run.Clock)+" clock", transportOf(r))
	if len(r.Targets) > 1 {
		parts = append(parts, units.Plural(len(r.Targets), "target"))
	}
	if r.Seeds != nil {
		return append(parts, units.Plural(r.Runs(), "seed")+" pooled")
	}
	return append(parts, fmt.Sprintf("seed %d", run.Seed))
}

// outcomeOf gives a threshold the verdict that it would give a run.
func outcomeOf(t result.Threshold) result.Verdict {
	switch {
	case t.Value == nil:
		return result.Invalid
	case t.Pass:
		return result.Pass
	case t.Pending:
		return result.Unjudged
	}
	return result.Fail
}

// verdictRemarks gives the reasons that no threshold shows, then the rules with
// the broken ones first, then the warnings and notes.
func verdictRemarks(r *result.Result, rules []result.Threshold) []remark {
	var reasons []remark
	for _, reason := range r.Reasons {
		if !slices.ContainsFunc(r.Thresholds, func(t result.Threshold) bool { return t.Doubt == "" && t.Reason() == reason.Text }) {
			reasons = append(reasons, judged(r.Verdict, reason.Text))
		}
	}
	if passedWithoutRules(r) {
		reasons = append(reasons, warning("there were no rules, so this pass says only that the bots joined and stayed connected: add one with --threshold"))
	}
	passed := map[bool][]remark{}
	for _, t := range rules {
		line := judged(outcomeOf(t), t.Rule)
		line.Value = t.Measured()
		passed[t.Pass] = append(passed[t.Pass], line)
	}
	return slices.Concat(reasons, passed[false], passed[true], warmupRemarks(r, rules), each(r.Warnings, warning), each(r.Notes, note))
}

// warmupRemarks explains the counts that fall short while the warm-up has some, as one of logins does.
func warmupRemarks(r *result.Result, rules []result.Threshold) (remarks []remark) {
	warmup := max(r.Run.Warmup, r.Run.PlayingFrom)
	for _, t := range rules {
		name, isCount := strings.CutSuffix(t.Figure, ".count")
		early := func(p result.Point) bool { return p.At <= warmup && p.Metrics.Count(name) > 0 }
		if isCount && t.Broken() && *t.Value <= t.Limit && !result.CoversWholeRun(name) && slices.ContainsFunc(r.Timeline, early) {
			remarks = append(remarks, note(fmt.Sprintf("%s leaves out what came in the warm-up: to count that too, "+
				"add `phases: {all: {from: 0s}}` to the profile, and write %s{phase=all}.count", t.Figure, name)))
		}
	}
	return remarks
}

func passedWithoutRules(r *result.Result) bool {
	return r.Verdict == result.Pass && len(r.Thresholds) == 0
}

// transportOf says which protocols were used, since to a profile udp only means the machine's own network.
func transportOf(r *result.Result) string {
	used := func(protocol string) bool {
		return slices.ContainsFunc(r.Flows, func(f result.Flow) bool { return f.Protocol == protocol })
	}
	switch {
	case r.Run.Transport != "udp" || !used("tcp"):
		return r.Run.Transport
	case used("udp"):
		return "udp and tcp"
	}
	return "tcp"
}
