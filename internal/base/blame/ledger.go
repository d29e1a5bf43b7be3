package blame

import "maps"

// textsMax bounds the different texts of a ledger, which may hold a server's own words.
const textsMax = 32

// A Ledger gathers the spans of many bots in bounded room. Its zero value is empty.
type Ledger struct {
	entries []entry
	texts   map[string]bool
}

type entry struct {
	Span
	bots map[int]bool
}

// Add notes that some bots, by their numbers, met a span of trouble.
func (l *Ledger) Add(span Span, bots ...int) {
	if l.texts == nil {
		l.texts = map[string]bool{}
	}
	if len(l.texts) >= textsMax && !l.texts[span.Text] {
		span.Text = "further trouble lay with the " + string(span.Party)
	}
	l.texts[span.Text] = true
	e := entry{span, make(map[int]bool, len(bots))}
	for _, bot := range bots {
		e.bots[bot] = true
	}
	l.entries = append(l.entries, e)
	if len(l.entries) > 20*SpansMax {
		l.merge()
	}
}

// Absorb takes over another ledger's spans.
func (l *Ledger) Absorb(other *Ledger) { l.entries = append(l.entries, other.entries...) }

func (l *Ledger) merge() {
	l.entries = Merge(l.entries, func(e *entry) *Span { return &e.Span }, func(into *entry, from entry) { maps.Copy(into.bots, from.bots) })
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
