package estimate

import (
	"math"
	"slices"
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
)

// A term of the model is a sign's added rate, or last the base rate.
const (
	base      = signCount
	termCount = signCount + 1
)

// terms is a set of them.
type terms uint16

const allTerms terms = 1<<termCount - 1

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
	b := Breakdown{Corrections: int64(m.corrections)}
	var surest float64
	for _, kind := range append(slices.Clone(troubles), Nothing) {
		of := termsOf(kind)
		share, best := proven.share(of), full.share(of)
		low, high := m.bound(of, best, 0, least), m.bound(of, best, 1, least)
		b.Shares = append(b.Shares, Share{kind, share, min(share, low), max(share, high)})
		if kind != Nothing && low > surest {
			b.Suspect, surest = kind, low
		}
	}
	return b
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
