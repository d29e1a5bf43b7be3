package estimate

import (
	"math"
	"math/bits"
)

const (
	confidence = 0.95
	// Trouble as a whole must stand out further than one sign would by anyByChance, since there are many to
	// choose from. Once it has, a kind is kept unless the others do as well without it, but for eachByChance.
	anyByChance, eachByChance = 0.001, 0.02
	// A fit ends once a round adds less than settled to its log-likelihood.
	settled   = 1e-3
	roundsMax = 2000
	// halvings find a bound to within a thousandth.
	halvings = 10
	// hiddenMax is how many corrections jitter may add to the base rate, for each that ordinary waits are seen to add.
	// The arena's fixed pacer has about 1 on jittery links, and over 2 once nearly every input is late.
	hiddenMax = 4
	// A negligible share prints as 0%.
	negligible = 0.005
)

// A term of the model is a sign's added rate, or last the base rate.
const (
	base      = signCount
	termCount = signCount + 1
)

// terms is a set of them.
type terms uint16

const allTerms terms = 1<<termCount - 1

func termOf(sign Signs) int { return bits.TrailingZeros16(uint16(sign)) }

func termsAfter(signs Signs) terms { return terms(signs) | 1<<base }

func termsOf(k Kind) terms {
	if k == Nothing {
		return 1 << base
	}
	return terms(signsOf[k])
}

func (ts terms) has(term int) bool { return ts&(1<<term) != 0 }

// A model takes each correction to be due to one term, and then as likely in any slot in which that term
// applies. So the corrections are a mixture, whose weights are the shares that are sought.
type model struct {
	tally       *Tally
	corrections float64
	// slots is by term, and seen holds the terms that have any.
	slots [termCount]float64
	seen  terms
	// hit lists the cells that have corrections.
	hit []hit
}

type hit struct {
	terms       []int
	corrections float64
}

// A fit is some weights, by term, with their log-likelihood.
type fit struct {
	weights    [termCount]float64
	likelihood float64
}

func (f *fit) share(of terms) (sum float64) {
	for term, weight := range f.weights {
		if of.has(term) {
			sum += weight
		}
	}
	return sum
}

// scale makes the weights of some terms add up to a share.
func (f *fit) scale(of terms, share float64) {
	sum := f.share(of)
	for term := range termCount {
		if of.has(term) && sum > 0 {
			f.weights[term] *= share / sum
		}
	}
}

func newModel(t *Tally) *model {
	m := &model{tally: t}
	for signs, c := range t.cells {
		h := hit{corrections: float64(c.corrections)}
		for term := range termCount {
			if c.slots > 0 && termsAfter(Signs(signs)).has(term) {
				m.slots[term] += float64(c.slots)
				m.seen |= 1 << term
				h.terms = append(h.terms, term)
			}
		}
		if c.corrections > 0 {
			m.corrections += h.corrections
			m.hit = append(m.hit, h)
		}
	}
	return m
}

// fit finds the likeliest weights of the terms in use, by expectation maximisation. Those that are held add up to share.
func (m *model) fit(inUse, held terms, share float64) fit {
	f := fit{likelihood: math.Inf(-1)}
	for term := range termCount {
		if (inUse & m.seen).has(term) {
			f.weights[term] = 1
		}
	}
	for range roundsMax {
		f.scale(held, share)
		f.scale(^held, 1-share)
		likelihood, credit := m.weigh(f.weights)
		gain := likelihood - f.likelihood
		f.likelihood = likelihood
		if gain < settled {
			break
		}
		f.weights = credit
	}
	return f
}

// weigh gives the log-likelihood of some weights, and the corrections that they credit to each term.
func (m *model) weigh(weights [termCount]float64) (likelihood float64, credit [termCount]float64) {
	var rates [termCount]float64
	for term, weight := range weights {
		rates[term] = weight / max(m.slots[term], 1)
	}
	for _, c := range m.hit {
		rate := math.SmallestNonzeroFloat64
		for _, term := range c.terms {
			rate += rates[term]
		}
		likelihood += c.corrections * math.Log(rate)
		for _, term := range c.terms {
			credit[term] += rates[term] / rate * c.corrections
		}
	}
	// A term that is held must be able to carry its share, though it explains nothing.
	for term, weight := range weights {
		credit[term] += weight * 1e-12
	}
	return likelihood, credit
}

func (m *model) breakdown() Breakdown {
	if m.corrections == 0 {
		return Breakdown{}
	}
	full := m.fit(allTerms, 0, 0)
	byTime, mostByTime := m.dispersionIn(&m.tally.byTime, full)
	byBot, mostByBot := m.dispersionIn(&m.tally.byBot, full)
	least := full.likelihood - margin(1-confidence, mostByTime, mostByBot)
	proven := m.fit(termsOf(Nothing), 0, 0)
	if full.likelihood-proven.likelihood > margin(anyByChance, byTime, byBot) {
		proven = m.prune(full, margin(eachByChance, byTime, byBot))
	}
	shareOf := func(kind Kind) Share {
		// What came with scheduled events may be due to any kind, or to none.
		sure, possible := termsOf(kind), termsOf(kind)|terms(Scheduled)
		share := proven.share(sure)
		low, high := m.bound(sure, full.share(sure), 0, least), m.bound(possible, full.share(possible), 1, least)
		return Share{kind, share, min(share, low), max(share, high)}
	}

	b := Breakdown{Corrections: int64(m.corrections)}
	var surest float64
	hidden := m.hidden(full)
	for _, kind := range troubles {
		s := shareOf(kind)
		if kind == DelaySpike {
			s.High = min(s.High+hidden, 1)
		}
		if s.Low > surest {
			b.Suspect, surest = kind, s.Low
		}
		b.Shares = append(b.Shares, s)
	}
	nothing, jitter := shareOf(Nothing), Share{Kind: JitterOrGame, High: hidden}
	if nothing.Share > negligible && m.hidden(proven) == nothing.Share {
		jitter, nothing.Share = Share{JitterOrGame, nothing.Share, nothing.Low, nothing.High}, 0
	}
	nothing.Low = min(max(nothing.Low-hidden, 0), nothing.Share)
	b.Shares = append(b.Shares, jitter, nothing)
	return b
}

// hidden gives how much of a fit's base share may be due to jitter. If even ordinary waits add
// corrections, the shortest cannot be taken for harmless, and those are in the base rate.
func (m *model) hidden(f fit) float64 {
	late, long := m.slots[termOf(Late)], m.slots[termOf(LongLate)]
	ordinary := f.share(terms(Late)) * (late - long) / max(late, 1)
	return min(hiddenMax*ordinary, f.weights[base])
}

// prune leaves out the weakest kind of trouble, until one is left or each is worth the margin.
func (m *model) prune(best fit, margin float64) fit {
	for inUse := allTerms; ; {
		var weakest terms
		next := fit{likelihood: best.likelihood - margin}
		for _, kind := range troubles {
			if inUse&termsOf(kind) == 0 || inUse&^termsOf(kind) == termsOf(Nothing) {
				continue
			}
			if without := m.fit(inUse&^termsOf(kind), 0, 0); without.likelihood > next.likelihood {
				weakest, next = termsOf(kind), without
			}
		}
		if weakest == 0 {
			return best
		}
		inUse, best = inUse&^weakest, next
	}
}

// bound finds how far the share of some terms can go from the best towards a limit, before the log-likelihood falls below the least.
func (m *model) bound(of terms, best, limit, least float64) float64 {
	if m.seen&of == 0 || m.seen&^of == 0 {
		return best
	}
	for range halvings {
		if middle := (best + limit) / 2; m.fit(allTerms, of, middle).likelihood >= least {
			best = middle
		} else {
			limit = middle
		}
	}
	return limit
}
