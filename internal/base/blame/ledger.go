package blame

import "slices"

// textsMax bounds the different texts of a ledger, which may hold a server's own words.
const textsMax = 32

// A Ledger gathers the spans of many bots in bounded room. Its zero value is empty.
type Ledger struct {
	entries []entry
	texts   map[string]bool
}

type entry struct {
	Span
	// bots may hold one twice. Ledgers share it, so it is never changed.
	bots []int
}

// Add notes that some bots, by their numbers, met a span of trouble. It keeps bots.
func (l *Ledger) Add(span Span, bots ...int) {
	if l.texts == nil {
		l.texts = map[string]bool{}
	}
	if len(l.texts) >= textsMax && !l.texts[span.Text] {
		span.Text = "further trouble lay with the " + string(span.Party)
	}
	l.texts[span.Text] = true
	l.entries = append(l.entries, entry{span, slices.Clip(bots)})
	if len(l.entries) > 20*SpansMax {
		l.merge()
	}
}

// Absorb copies another ledger's spans.
func (l *Ledger) Absorb(other *Ledger) { l.entries = append(l.entries, other.entries...) }

func (l *Ledger) merge() {
	l.entries = Merge(l.entries, func(e *entry) *Span { return &e.Span }, func(into *entry, from entry) { into.bots = append(into.bots, from.bots...) })
	// lastSeen holds, for each bot, the number of the last entry that had it.
	var lastSeen []int
	for i, e := range l.entries {
		var distinct []int
		for _, bot := range e.bots {
			lastSeen = append(lastSeen, make([]int, max(bot+1-len(lastSeen), 0))...)
			if lastSeen[bot] != i+1 {
				lastSeen[bot], distinct = i+1, append(distinct, bot)
			}
		}
		l.entries[i].bots = slices.Clip(distinct)
	}
}

// All gives the spans in order, each with the number of bots that met it.
func (l *Ledger) All(yield func(span Span, bots int) bool) {
	l.merge()
	for _, e := range l.entries {
		if !yield(e.Span, len(e.bots)) {
			return
		}
	}
}
