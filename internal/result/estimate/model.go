package estimate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	confidence = 0.95
	// byChance is how often a kind that does nothing may seem to stand out.
	byChance = 0.001
	// A fit ends once a round adds less than settled to its log-likelihood.
	settled   = 1e-4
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
	hit []Signs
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
		for term := range termCount {
			if c.slots > 0 && termsAfter(Signs(signs)).has(term) {
				m.slots[term] += float64(c.slots)
				m.seen |= 1 << term
			}
		}
		if c.corrections > 0 {
			m.corrections += float64(c.corrections)
			m.hit = append(m.hit, Signs(signs))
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

// weigh gives the log-likelihood of some weights, and the share of the corrections that they credit to each term.
func (m *model) weigh(weights [termCount]float64) (likelihood float64, credit [termCount]float64) {
	for _, signs := range m.hit {
		var rates [termCount]float64
		sum := math.SmallestNonzeroFloat64
		for term, weight := range weights {
			if termsAfter(signs).has(term) {
				rates[term] = weight / m.slots[term]
				sum += rates[term]
			}
		}
		n := float64(m.tally.cells[signs].corrections)
		likelihood += n * math.Log(sum)
		for term, rate := range rates {
			credit[term] += rate / sum * n / m.corrections
		}
	}
	// A term that is held must be able to carry its share, though it explains nothing.
	for term, weight := range weights {
		credit[term] += weight * 1e-12
	}
	return likelihood, credit
}

// A dispersion is how many times more the corrections vary than independent ones would. They come in
// bursts, from some bots more than others, and to all bots at once, and each of those makes it greater.
type dispersion struct{ factor, freedom float64 }

// dispersionIn is Pearson's statistic for each degree of freedom. With one batch, there are none.
func (m *model) dispersionIn(batches *[Batches]batch, f fit) dispersion {
	var sum, used float64
	for _, b := range batches {
		var expected float64
		for term, weight := range f.weights {
			expected += m.corrections * weight * float64(b.slots[term]) / max(m.slots[term], 1)
		}
		// A batch in which next to none were expected tells nothing of how they vary.
		if miss := float64(b.corrections) - expected; expected > 1e-3 {
			sum, used = sum+miss*miss/expected, used+1
		}
	}
	if used < 2 {
		return dispersion{}
	}
	return dispersion{sum / (used - 1), used - 1}
}

// margin is the loss of log-likelihood that chance exceeds only so often, by whichever batches make it greatest.
func margin(chance float64, dispersions ...dispersion) float64 {
	z := distuv.UnitNormal.Quantile(1 - chance/2)
	squared := z * z
	for _, d := range dispersions {
		if d.freedom >= freedomMin {
			t := distuv.StudentsT{Sigma: 1, Nu: d.freedom}.Quantile(1 - chance/2)
			squared = max(squared, d.factor*t*t)
		} else {
			squared = max(squared, d.factor*z*z)
		}
	}
	return squared / 2
}

// freedomMin is the least for which Student's t is used. With less, as for two or three bots, it would let nothing stand out.
const freedomMin = 7

func (m *model) breakdown() Breakdown {
	if m.corrections == 0 {
		return Breakdown{}
	}
	full := m.fit(allTerms, 0, 0)
	byTime, byBot := m.dispersionIn(&m.tally.byTime, full), m.dispersionIn(&m.tally.byBot, full)
	proven, least := m.prune(full, margin(byChance, byTime, byBot)), full.likelihood-margin(1-confidence, byTime, byBot)
	b := Breakdown{Corrections: int64(m.corrections)}
	for _, kind := range append(slices.Clone(troubles), Nothing) {
		of := termsOf(kind)
		share, best := proven.share(of), full.share(of)
		b.Shares = append(b.Shares, Share{kind, share, min(share, m.bound(of, best, 0, least)), max(share, m.bound(of, best, 1, least))})
	}
	return b
}

// prune leaves out the weakest kind of trouble, until each that is left is worth the margin.
func (m *model) prune(best fit, margin float64) fit {
	for inUse := allTerms; ; {
		var weakest terms
		next := fit{likelihood: best.likelihood - margin}
		for _, kind := range troubles {
			if inUse&termsOf(kind) == 0 {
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
