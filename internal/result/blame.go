package result

import (
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Blame is a span of trouble, and whose it was.
type Blame struct {
	Party blame.Party `json:"party"`
	From  Seconds     `json:"from"`
	Until Seconds     `json:"until"`
	// Bots counts those that met it. In a pool, it adds up those of all seeds.
	Bots int    `json:"bots"`
	Text string `json:"text"`
}

// NewBlame stores a span.
func NewBlame(span blame.Span, bots int) Blame {
	return Blame{span.Party, Seconds(span.From), Seconds(span.Until), bots, span.Text}
}

func (b Blame) span() blame.Span {
	return blame.Span{Party: b.Party, Interval: blame.Interval{From: time.Duration(b.From), Until: time.Duration(b.Until)}, Text: b.Text}
}

// Blames reports whether any trouble is laid on a party.
func (r *Result) Blames(party blame.Party) bool {
	return slices.ContainsFunc(r.Blame, func(b Blame) bool { return b.Party == party })
}

// mergeBlame joins the spans that shards or seeds have in common.
func (r *Result) mergeBlame() {
	type counted struct {
		blame.Span
		bots int
	}
	var spans []counted
	for _, b := range r.Blame {
		spans = append(spans, counted{b.span(), b.Bots})
	}
	r.Blame = nil
	for _, c := range blame.Merge(spans, func(c *counted) *blame.Span { return &c.Span }, func(into *counted, from counted) { into.bots += from.bots }) {
		r.Blame = append(r.Blame, NewBlame(c.Span, min(c.bots, r.Run.Bots*r.Runs())))
	}
}

// blameNotes tells of each kind of trouble once. That of the simulated network was asked for,
// so it is worth a note only where it has cost bots or figures, or held up the game. Warnings tell of late frames and plans.
func (r *Result) blameNotes() (notes []string) {
	lost := r.Metrics.Count(NameOf(metric.BotsFailed))+r.Metrics.Count(NameOf(metric.BotsDropped))+r.Metrics.Count(NameOf(metric.TicksMissing)) > 0
	told := map[string]bool{}
	for _, first := range r.Blame {
		if told[first.Text] || first.Text == blame.FellBehind || first.Party == blame.Plugin || first.Party.IsLink() && !lost && first.Text != blame.WaitedForLink {
			continue
		}
		told[first.Text] = true
		alike := slices.DeleteFunc(slices.Clone(r.Blame), func(b Blame) bool { return b.Text != first.Text })
		longest := slices.MaxFunc(alike, func(a, b Blame) int { return int((a.Until - a.From) - (b.Until - b.From)) })
		when := fmt.Sprintf("from %s to %s, for %s", longest.From, longest.Until, units.Plural(longest.Bots, "bot"))
		if longest.Until-longest.From < Seconds(100*time.Millisecond) {
			when = fmt.Sprintf("at %s, for %s", longest.Until, units.Plural(longest.Bots, "bot"))
		}
		if len(alike) > 1 {
			when = fmt.Sprintf("%d times, such as %s", len(alike), when)
		}
		notes = append(notes, units.Printable(first.Text)+" "+when)
	}
	return notes
}

// ownNotes are those that do not follow from the blame.
func (r *Result) ownNotes() []string {
	ofBlame := r.blameNotes()
	return slices.DeleteFunc(slices.Clone(r.Notes), func(note string) bool { return slices.Contains(ofBlame, note) })
}
