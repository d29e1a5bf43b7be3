package recording

import (
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/mathext"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/netem"
)

// A summary is a tool's own figures for some probes.
type summary struct {
	sent, received            int
	min, mean, max, deviation time.Duration
	hasTimes, hasDeviation    bool
	// lost counts the probes that are known to have been lost on the way up, and down.
	lost [2]int
	// length is the time from the first probe to the last, or 0 if it is not known.
	length time.Duration
}

// withTimes reads the times of a summary. The deviation may be empty.
func (s summary) withTimes(least, mean, most, deviation string) summary {
	s.min, s.mean, s.max, s.deviation = roundTrip(readTime(least)), roundTrip(readTime(mean)), roundTrip(readTime(most)), roundTrip(readTime(deviation))
	s.hasTimes, s.hasDeviation = true, deviation != ""
	return s
}

// add adds another run.
func (s *summary) add(run summary) {
	s.sent += max(run.sent, run.received)
	s.addTimes(run)
}

// addTimes adds the replies of another run.
func (s *summary) addTimes(run summary) {
	if !run.hasTimes || run.received == 0 {
		return
	}
	if !s.hasTimes {
		s.min, s.max, s.hasDeviation = run.min, run.max, true
	}
	if !run.hasDeviation {
		// That of a tail that falls off exponentially, unless the range is too narrow for one.
		run.deviation, s.hasDeviation = max(0, min(run.mean-run.min, run.max-run.mean, (run.max-run.min)/4)), false
	}
	s.received += run.received
	weight := float64(run.received) / float64(s.received)
	own, other, apart := float64(s.deviation), float64(run.deviation), float64(run.mean-s.mean)
	s.deviation = time.Duration(math.Sqrt((1-weight)*own*own + weight*other*other + weight*(1-weight)*apart*apart))
	s.mean += time.Duration(weight * apart)
	s.min, s.max, s.hasTimes = min(s.min, run.min), max(s.max, run.max), true
}

// fewProbes is how many it takes before a loss of a few percent can show.
const fewProbes = 30

// fromSummary makes a link on which every packet has a delay of its own, and whose
// round trips have the summary's bounds, mean, deviation and loss. It is given those of
// the delays up and down too, which are empty if the tool does not tell them apart.
func (r *Recording) fromSummary(s summary, ways [2]summary, in *input) error {
	if s.mean < s.min || s.mean > s.max {
		return fmt.Errorf("there is only %s's summary, and in it the mean is not between the least and the greatest time: record again", r.Format)
	}
	sent := max(s.sent, s.received)
	r.Figures = Figures{Sent: sent, Replies: s.received, Min: s.min, Mean: s.mean, Max: s.max}
	r.RoundTrips = &netem.RoundTrips{Length: time.Second, Loss: splitLoss(1-float64(s.received)/float64(sent), s.lost)}
	unseen := "bursts or how long a spike lasts"
	if ways[0].fits(s) && ways[1].fits(s) {
		ways = r.reconcileWays(ways)
		r.RoundTrips.Skews = []time.Duration{}
		r.note("the mean delay is %s up and %s down", Round(ways[0].mean), Round(ways[1].mean))
	} else {
		// The ways are drawn independently, so each has half of the variance.
		half := summary{min: s.min / 2, mean: s.mean / 2, max: s.max / 2, deviation: time.Duration(float64(s.deviation) / math.Sqrt2)}
		ways, unseen = [2]summary{half, half}, "bursts, how long a spike lasts or which way is slower"
	}
	r.RoundTrips.Spreads = [2]*netem.Spread{newSpread(ways[0]), newSpread(ways[1])}
	r.addStep(0, probe{rtt: s.mean, skew: min(max((ways[0].mean-ways[1].mean)/2, -s.mean/2), s.mean/2)})
	spread := "a deviation of " + Round(s.deviation)
	if !s.hasDeviation {
		spread += ", which is a guess from their range"
	}
	r.note("round trips are drawn from %s to %s, with a mean of %s and %s; %s", Round(s.min), Round(s.max), Round(s.mean), spread, r.describeLoss())
	r.warn("there is only %s's summary, which cannot show %s, so each packet's fate is drawn on its own; to replay them, record every probe, as with ping -D -i 0.05", r.Format, unseen)
	if sent < fewProbes {
		r.warn("it has only %s, too few to tell the loss or the spread", units.Plural(sent, "probe"))
	}
	if in.Interval != 0 {
		r.warn("interval is not used, because there are no probes to replay")
	}
	return nil
}

// fits reports whether the delays one way are of all of a summary's replies, and could be a part of its round trips.
func (s summary) fits(whole summary) bool {
	return s.received == whole.received && s.min <= s.mean && s.mean <= s.max && s.max-s.min <= maxRTT && s.min.Abs() <= maxLength
}

// reconcileWays is reconcileClocks for a summary.
func (r *Recording) reconcileWays(ways [2]summary) [2]summary {
	offset := r.clockOffset(ways[0].min, ways[1].min)
	for d, by := range [2]time.Duration{-offset, offset} {
		w := &ways[d]
		w.min, w.mean, w.max = roundTrip(w.min+by), roundTrip(w.mean+by), roundTrip(w.max+by)
	}
	return ways
}

// newSpread fits a beta distribution, which is the usual one with given bounds, mean and
// variance, to the delays one way. It returns nil if they do not vary.
func newSpread(s summary) *netem.Spread {
	const (
		steps = 512
		// atLeast is the share that meets the least delay, however narrow the rest is.
		atLeast = 0.001
	)
	if s.deviation == 0 || s.mean == s.min || s.mean == s.max {
		return nil
	}
	width := float64(s.max - s.min)
	mean, variance := float64(s.mean-s.min)/width, math.Pow(float64(s.deviation)/width, 2)
	size := min(max(mean*(1-mean)/variance-1, 0.01), 1e5)
	a, b := mean*size, (1-mean)*size

	spread := &netem.Spread{Below: []float64{atLeast}, Delays: []time.Duration{s.min}}
	var from, share, moment float64
	for i := 1; i <= steps; i++ {
		// The steps are finest near the least delay, where most packets are. Each has the mean of its part.
		to := math.Pow(float64(i)/steps, 2)
		nextShare, nextMoment := mathext.RegIncBeta(a, b, to), mean*mathext.RegIncBeta(a+1, b, to)
		if nextShare > share {
			at := min(max((nextMoment-moment)/(nextShare-share), from), to)
			spread.Below = append(spread.Below, atLeast+(1-atLeast)*nextShare)
			spread.Delays = append(spread.Delays, s.min+time.Duration(at*width))
			share, moment = nextShare, nextMoment
		}
		from = to
	}
	return spread
}
