package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
)

const estimateLegend = "This is an estimate from the packets, and no exact cause. Each share is beyond what chance gives, and has a 95% interval."

// tooFew reads on from a count of corrections that is inconclusive.
func tooFew(b estimate.Breakdown) string {
	if b.Suspect != "" {
		return "point to " + estimate.Words(b.Suspect) + ", but are too few to be sure: run more bots, or longer"
	}
	return "are too few to tell trouble from chance: run more bots, or longer"
}

// coincidence qualifies an estimate that lays corrections on trouble, if a link had events at the same times for all bots.
// No count of those can tell them from what the game does by its own clock.
func coincidence(b estimate.Breakdown, events []result.Span) []remark {
	isTrouble := func(s estimate.Share) bool { return s.Share > 0 && s.Kind != estimate.Nothing }
	if len(events) == 0 || !slices.ContainsFunc(b.Shares, isTrouble) {
		return nil
	}
	return []remark{note("the link's events hit all bots at once, so whatever the game does at the same times is laid on them: to tell the two apart, repeat them with stagger: true")}
}

// estimateBars gives the kinds that stand out, the greatest first, and always what is left.
func estimateBars(b estimate.Breakdown) []bar {
	if b.Inconclusive {
		return nil
	}
	shares := slices.DeleteFunc(slices.Clone(b.Shares), func(s estimate.Share) bool { return s.Share == 0 && s.Kind != estimate.Nothing })
	slices.SortStableFunc(shares, func(a, b estimate.Share) int { return cmp.Compare(b.Share, a.Share) })
	return each(shares, func(s estimate.Share) bar {
		name := strings.ReplaceAll(string(s.Kind), "_", " ")
		if s.Kind == estimate.Nothing {
			name = "not the network"
		}
		return bar{Name: name, Value: fmt.Sprintf("%.0f%%", 100*s.Share), Detail: fmt.Sprintf("%.0f–%.0f%%", 100*s.Low, 100*s.High), Share: s.Share}
	})
}

func estimateCard(b estimate.Breakdown, events []result.Span, whose string) block {
	title := "Estimate: what went before " + units.Plural(int(b.Corrections), "correction") + whose + " with no cause"
	if b.Inconclusive {
		return block{Title: title, Narrow: true, Remarks: []remark{note("they " + tooFew(b))}}
	}
	return block{Title: title, Narrow: true, Bars: estimateBars(b), Remarks: coincidence(b, events), Legend: []string{estimateLegend}}
}

// estimateCards are for the run, and then for each group.
func estimateCards(r *result.Result) []block {
	if r.Estimate == nil || r.Estimate.Corrections == 0 {
		return nil
	}
	cards := []block{estimateCard(r.Estimate.Breakdown, r.Events, "")}
	for _, name := range r.Run.Groups {
		if g := r.Estimate.Groups[name]; len(r.Groups) > 1 && g != nil && g.Corrections > 0 {
			card := estimateCard(g.Breakdown, r.Events, " of "+name)
			card.Folded = true
			cards = append(cards, card)
		}
	}
	return cards
}

func (o *outline) estimate() {
	e := o.r.Estimate
	if e == nil || e.Corrections == 0 {
		return
	}
	if e.Inconclusive {
		o.facts("estimate", fact{figure: whole(e.Corrections), after: " with no cause " + tooFew(e.Breakdown)})
		return
	}
	o.facts("estimate", fact{before: "what went before the ", figure: whole(e.Corrections), after: " with no cause, beyond chance"})
	for _, b := range estimateBars(e.Breakdown) {
		o.add(row{label: indent + b.Name, share: &b.Share, facts: []fact{{figure: b.Value}, {before: "likely ", figure: b.Detail}}})
	}
	for _, doubt := range coincidence(e.Breakdown, o.r.Events) {
		o.add(row{label: indent + "but", facts: []fact{{after: doubt.Text}}})
	}
}
