package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

// judgeLostBots fails a run that lost bots, unless a rule names that counter.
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
		switch counted, named := countedBy(r, rules, m); {
		case !named:
			r.Because(result.LostBots, "%s", lost)
		case counted < float64(m.Count):
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s; %s: add %s.count == 0 to allow none", lost, result.UnjudgedLossWarning, m.Name))
		}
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

// countedBy adds up what the rules on a counter select of it. Selections may
// overlap, so a sum that falls short proves that some are left out.
func countedBy(r *result.Result, rules []Rule, m *result.Metric) (sum float64, named bool) {
	selections := map[result.Figure]bool{}
	for _, rule := range rules {
		if f := rule.Figure; f.Metric == m.Name {
			selections[result.Figure{Metric: f.Metric, Group: f.Group, Phase: f.Phase, Cause: f.Cause, Target: f.Target, Stat: result.Count}] = true
		}
	}
	for f := range selections {
		count, _ := r.Lookup(f)
		sum += count
	}
	return sum, len(selections) > 0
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
