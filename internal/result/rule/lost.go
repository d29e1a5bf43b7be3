package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

// judgeLostBots fails a run that lost bots, unless rules on that counter select them all.
func judgeLostBots(r *result.Result, rules []Rule) {
	for _, loss := range []struct {
		id   metric.ID
		what string
	}{{metric.BotsFailed, "failed to join"}, {metric.BotsDropped, "lost the connection"}} {
		m := r.Metrics[result.NameOf(loss.id)]
		if m == nil || m.Count == 0 {
			continue
		}
		lost := fmt.Sprintf("%s of %s bots %s%s", units.Number(float64(m.Count)), units.Number(float64(r.Metrics.Count(m.Base))), loss.what, commonestCauses(m))
		switch left := uncounted(r, rules, m, ""); {
		case left == 0:
		case slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Figure.Metric == m.Name }):
			r.Because(result.LostBots, "%s; the rules on %s leave out %s of them", lost, m.Name, units.Number(left))
		default:
			r.Because(result.LostBots, "%s", lost)
		}
	}
}

// judgeCrash fails a run whose server crashed with no bot on it. A crash that cost bots is judged by their loss, which a rule may allow.
func judgeCrash(r *result.Result) {
	if r.Run.ServerCrashed && !r.Has(result.LostBots) && !r.LostToServerExit() {
		r.Because(result.LostBots, "a server crashed, though no bot was lost by it")
	}
}

// judgeReconnects fails a run whose server kept closing the bots' connections, unless rules on that counter select them.
func judgeReconnects(r *result.Result, rules []Rule) {
	m := r.Metrics[result.NameOf(metric.Reconnects)]
	const keptClosing = "the server kept closing the connection that carried play"
	switch {
	case m == nil:
	case !result.IsOwn(m.Definition):
		if uncounted(r, rules, m, metric.CauseRepeated) > 0 {
			r.Because(result.LostBots, "%s, and the bots connected again %s", keptClosing, units.Plural(int(m.Count), "time"))
		}
	case slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Figure.Metric == m.Name }):
	case slices.ContainsFunc(r.Blame, func(b result.Blame) bool { return b.Text == blame.KeptClosing }):
		r.Because(result.LostBots, keptClosing)
	}
}

// Implied returns the rules that hold beside these: no bot may be lost, unless
// a rule names that counter.
func (v *Vocabulary) Implied(rules []Rule) (implied []Rule) {
	for _, name := range []string{result.NameOf(metric.BotsFailed), result.NameOf(metric.BotsDropped)} {
		if v.result.Metrics[name] != nil && !slices.ContainsFunc(rules, func(r Rule) bool { return r.Figure.Metric == name }) {
			implied = append(implied, Rule{result.Figure{Metric: name, Stat: result.Count}, Equal, 0, name + ".count == 0"})
		}
	}
	return implied
}

// uncounted is how much of some causes of a counter no rule selects. The cause "" is all of it.
func uncounted(r *result.Result, rules []Rule, m *result.Metric, causes ...string) (left float64) {
	for _, cause := range causes {
		whole := result.Figure{Metric: m.Name, Cause: cause}
		// A result does not split a group by target, so the two cannot be added.
		var byGroup, byTarget float64
		for _, group := range r.Run.Groups {
			byGroup += counted(r, rules, result.Figure{Metric: m.Name, Cause: cause, Group: group})
		}
		for target := range r.Targets {
			byTarget += counted(r, rules, result.Figure{Metric: m.Name, Cause: cause, Target: target})
		}
		left += max(countOf(r, whole)-max(counted(r, rules, whole), byGroup, byTarget), 0)
	}
	return left
}

// counted is how much of a part of a counter the rules surely select.
func counted(r *result.Result, rules []Rule, part result.Figure) (sum float64) {
	within := func(selected, own string) bool { return selected == "" || selected == own }
	var selections []result.Figure
	for _, rule := range rules {
		f := rule.Figure
		if f.Metric == part.Metric && within(f.Group, part.Group) && within(f.Target, part.Target) && (part.Cause == "" || within(f.Cause, part.Cause)) &&
			(part.Target == "" || f.Phase == "") {
			selection := part
			selection.Phase, selection.Cause = f.Phase, cmp.Or(part.Cause, f.Cause)
			selections = append(selections, selection)
		}
	}
	slices.SortStableFunc(selections, func(a, b result.Figure) int { return cmp.Compare(countOf(r, b), countOf(r, a)) })
	var taken []result.Figure
	for _, f := range selections {
		if !slices.ContainsFunc(taken, func(other result.Figure) bool { return overlap(r, f, other) }) {
			taken, sum = append(taken, f), sum+countOf(r, f)
		}
	}
	return sum
}

// overlap reports whether two selections of one part of a counter may share a sample.
func overlap(r *result.Result, a, b result.Figure) bool {
	if a.Cause != "" && b.Cause != "" && a.Cause != b.Cause {
		return false
	}
	first, second := r.Phases[a.Phase], r.Phases[b.Phase]
	return first == nil || second == nil || first.From < second.Until && second.From < first.Until
}

func countOf(r *result.Result, f result.Figure) float64 {
	f.Stat = result.Count
	count, _ := r.Lookup(f)
	return count
}

// commonestCauses writes the first few causes of m, to end a sentence.
func commonestCauses(m *result.Metric) string {
	const shown = 3
	names := m.CausesByCount()
	switch len(names) {
	case 0:
		return ""
	case 1:
		return ": " + units.Printable(names[0])
	}
	var parts []string
	for _, name := range names[:min(len(names), shown)] {
		parts = append(parts, fmt.Sprintf("%s (%s)", units.Printable(name), units.Number(float64(m.Causes[name]))))
	}
	if len(names) > shown {
		parts = append(parts, "and others")
	}
	return ": " + strings.Join(parts, ", ")
}
