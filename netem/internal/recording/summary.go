package recording

import (
	"errors"
	"math"
	"time"
)

// A summary is ping's own closing figures.
type summary struct {
	sent, received            int
	min, mean, max, deviation time.Duration
	hasTimes                  bool
}

// addTimes adds the replies of another run.
func (s *summary) addTimes(run summary) {
	if !s.hasTimes {
		s.min, s.received = run.min, 0
	}
	s.received += run.received
	weight := float64(run.received) / float64(s.received)
	own, other, apart := float64(s.deviation), float64(run.deviation), float64(run.mean-s.mean)
	s.deviation = time.Duration(math.Sqrt((1-weight)*own*own + weight*other*other + weight*(1-weight)*apart*apart))
	s.mean += time.Duration(weight * apart)
	s.min, s.max, s.hasTimes = min(s.min, run.min), max(s.max, run.max), true
}

// fromSummary makes a plain link, whose jitter is what gives the summary's
// deviation, or as much of that as keeps every round trip above its minimum.
func (r *Recording) fromSummary(s summary) error {
	if s.mean < s.min || s.mean > s.max {
		return errors.New("there is only ping's summary, and in it the mean is not between the least and the greatest time: record again")
	}
	sent := max(s.sent, s.received)
	r.Figures = Figures{Sent: sent, Replies: s.received, Min: s.min, Mean: s.mean, Max: s.max}
	r.RoundTrips = &RoundTrips{Length: time.Second, OneWayLoss: oneWayLoss(1 - float64(s.received)/float64(sent))}
	r.RoundTrips.add(0, s.mean)
	r.Jitter = max(0, s.mean-s.min) / 2
	if s.deviation > 0 {
		r.Jitter = min(r.Jitter, time.Duration(float64(s.deviation)*math.Sqrt(1.5)))
	}
	r.warn("there is only ping's summary, so this is a plain link with no bursts or spikes: %s round trip, ± %s and %.3g%% loss each way; to replay them, record without -q",
		Round(s.mean), Round(r.Jitter), 100*r.RoundTrips.OneWayLoss)
	return nil
}
