package estimate

import "math"

const (
	// spreadMin is how many batches a sign must be spread over, for them to show how its corrections vary.
	spreadMin = 6
	// freedomMin is the least for which Student's t is used. With less, as for two or three bots, it would let nothing stand out.
	freedomMin = 7
)

// A dispersion is how many times more the evidence varies than that of independent corrections would. They come
// in bursts, from some bots more than others, and to all bots at once, and each of those makes it greater.
type dispersion struct{ factor, freedom float64 }

// dispersionIn gives the signs' mean, by how much a fit lays on each, which is for judging that fit. An
// interval must also allow for what the fit has missed, so it takes the greatest of any common sign.
func (m *model) dispersionIn(batches *[Batches]batch, f fit) (mean, greatest dispersion) {
	overall := m.dispersionOfCounts(batches, f)
	sum, weights := overall.factor*1e-6, 1e-6
	for term, weight := range f.weights[:base] {
		factor, spread := dispersionOfContrast(batches, term)
		if spread < spreadMin { // One burst that met one outage would look like certainty.
			factor = max(factor, overall.factor)
		} else {
			greatest.factor = max(greatest.factor, factor)
		}
		sum, weights = sum+weight*factor, weights+weight
	}
	return dispersion{sum / weights, overall.freedom}, dispersion{max(sum/weights, greatest.factor), overall.freedom}
}

// dispersionOfCounts is Pearson's statistic of the batches' corrections, for each degree of freedom.
func (m *model) dispersionOfCounts(batches *[Batches]batch, f fit) dispersion {
	var sum, used float64
	for _, b := range batches {
		var expected float64
		for term, weight := range f.weights {
			expected += m.corrections * weight * float64(b[term].slots) / max(m.slots[term], 1)
		}
		// A batch in which next to none were expected tells nothing of how they vary.
		miss := float64(b[base].corrections) - expected
		if expected > 1e-3 {
			sum, used = sum+miss*miss/expected, used+1
		}
	}
	if used < 2 {
		return dispersion{}
	}
	return dispersion{sum / (used - 1), used - 1}
}

// dispersionOfContrast compares the rates after a sign and away from it. It gives the cluster-robust variance of
// that contrast over its Poisson variance, and how many equal batches the sign's time is worth. A burst that spans
// both sides moves the contrast less than it moves the count, so this is the sharper measure.
func dispersionOfContrast(batches *[Batches]batch, term int) (factor, spread float64) {
	var after, all cell
	for _, b := range batches {
		after.add(b[term])
		all.add(b[base])
	}
	if after.corrections == 0 || after.corrections >= all.corrections || after.slots >= all.slots {
		return 0, 0
	}
	rateAfter := float64(after.corrections) / float64(after.slots)
	rateAway := float64(all.corrections-after.corrections) / float64(all.slots-after.slots)
	share := float64(after.corrections) / float64(all.corrections)
	var variance, concentration float64
	for _, b := range batches {
		missAfter := float64(b[term].corrections) - rateAfter*float64(b[term].slots)
		missAway := float64(b[base].corrections-b[term].corrections) - rateAway*float64(b[base].slots-b[term].slots)
		influence, part := (1-share)*missAfter-share*missAway, float64(b[term].slots)/float64(after.slots)
		variance, concentration = variance+influence*influence, concentration+part*part
	}
	return variance / max(1-concentration, 0.5) / (float64(all.corrections) * share * (1 - share)), 1 / concentration
}

// margin is the loss of log-likelihood that chance exceeds only so often, by whichever batches make it greatest.
func margin(chance float64, dispersions ...dispersion) float64 {
	z := math.Sqrt2 * math.Erfinv(1-chance)
	squared := z * z
	for _, d := range dispersions {
		t := z
		if d.freedom >= freedomMin {
			// Fisher's expansion of Student's t, which here is within 2%.
			t += z*(z*z+1)/(4*d.freedom) + z*(5*z*z*z*z+16*z*z+3)/(96*d.freedom*d.freedom)
		}
		squared = max(squared, d.factor*t*t)
	}
	return squared / 2
}
