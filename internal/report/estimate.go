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
	if slices.ContainsFunc(b.Shares, func(s estimate.Share) bool { return s.Kind == estimate.EventsOrGame && s.High > 0.5 }) {
		return "cannot be shared out, since " + undecided[estimate.EventsOrGame]
	}
	if b.Suspect != "" {
		return "point to " + estimate.Words(b.Suspect) + ", but are too few to be sure: run more bots, or longer"
	}
	return "are too few to tell trouble from chance: run more bots, or longer"
}

// undecided says why the packets cannot tell some kinds from the game, and what would.
var undecided = map[estimate.Kind]string{
	estimate.EventsOrGame: "the profile's events hit all bots at once, so the game may have acted at the same times: to tell the two apart, run three bots or more, with stagger: true in each event and no client.pause.at",
	estimate.JitterOrGame: "even ordinary jitter adds corrections, so no time shows the game without it: to tell the two apart, compare a run with no jitter",
}

func estimateDoubts(b estimate.Breakdown) (remarks []remark) {
	for _, s := range b.Shares {
		if why := undecided[s.Kind]; why != "" && s.Share > 0 {
			remarks = append(remarks, note(why))
		}
	}
	return remarks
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

func estimateCard(b estimate.Breakdown, whose string) block {
	title := "Estimate: what went before " + units.Plural(int(b.Corrections), "correction") + whose + " with no cause"
	if b.Inconclusive {
		return block{Title: title, Narrow: true, Remarks: []remark{note("they " + tooFew(b))}}
	}
	return block{Title: title, Narrow: true, Bars: estimateBars(b), Remarks: estimateDoubts(b), Legend: []string{estimateLegend}}
}

// estimateCards are for the run, and then for each group.
func estimateCards(r *result.Result) []block {
	if r.Estimate == nil || r.Estimate.Corrections == 0 {
		return nil
	}
	cards := []block{estimateCard(r.Estimate.Breakdown, "")}
	for _, name := range r.Run.Groups {
		if g := r.Estimate.Groups[name]; len(r.Groups) > 1 && g != nil && g.Corrections > 0 {
			card := estimateCard(g.Breakdown, " of "+name)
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
	for _, doubt := range estimateDoubts(e.Breakdown) {
		o.add(row{label: indent + "but", facts: []fact{{after: doubt.Text}}})
	}
}
