package recording

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/netem"
)

// A probe is one attempt at a round trip.
type probe struct {
	// rtt is unanswered if no reply came.
	rtt time.Duration
	// sent is when it left, on any clock, or untimed if the file does not say.
	sent time.Duration
	// skew is how much more than half of rtt the way up took.
	skew time.Duration
}

// A series is the probes to one host, in the order they left, and what else their file says.
type series struct {
	probes []probe
	// interval is the time between probes, or 0 if it is not known.
	interval time.Duration
	// lost counts the probes that are known to have been lost on the way up, and down.
	lost [2]int
	// ownLoss is the share of round trips that were lost within the probes, if each stands for several.
	ownLoss float64
}

const (
	unanswered time.Duration = -1
	untimed    time.Duration = math.MinInt64

	defaultInterval = time.Second
	// coarseInterval is three ticks at 60 Hz: a burst that a game would feel
	// can fall between probes that are further apart.
	coarseInterval = 50 * time.Millisecond
)

var lostProbe = probe{rtt: unanswered, sent: untimed}

// fromProbes fills in the recording from its probes.
func (r *Recording) fromProbes(s series) error {
	probes := s.probes
	r.sumUp(probes)
	if r.Figures.Replies == 0 {
		return noReply(r.Format, len(probes))
	}
	starts, typical, err := r.schedule(probes, s.interval)
	if err != nil {
		return err
	}
	r.Length = starts[len(starts)-1] + typical
	// The steps are written over starts, never ahead of where it is read.
	r.RoundTrips = &netem.RoundTrips{Length: r.Length, Starts: starts[:0], RTTs: make([]time.Duration, 0, len(probes))}
	shared := "half the round trip each way"
	if slices.ContainsFunc(probes, func(p probe) bool { return p.skew != 0 }) {
		r.RoundTrips.Skews, shared = make([]time.Duration, 0, len(probes)), "each way's own delay"
	}

	// An isolated loss keeps the delay before it; before the first reply, that
	// is the last one's, as the recording loops.
	var held probe
	for _, p := range probes {
		if p.rtt != unanswered {
			held = p
		}
	}
	lost := func(i int) bool { return i >= 0 && i < len(probes) && probes[i].rtt == unanswered }
	isolated, outages := 0, 0
	for i, p := range probes {
		switch {
		case !lost(i):
			held = p
		case !lost(i-1) && !lost(i+1):
			isolated++
		default:
			if !lost(i - 1) {
				outages++
			}
			r.addStep(starts[i], lostProbe)
			continue
		}
		r.addStep(starts[i], held)
	}
	share := float64(isolated) / float64(isolated+r.Figures.Replies)
	if s.ownLoss > 0 {
		share += (1 - share) * s.ownLoss
	}
	r.RoundTrips.Loss = splitLoss(share, s.lost)

	r.note("replayed in a loop of %s, with %s", Round(r.Length), shared)
	if s.ownLoss > 0 {
		r.note("its rows lost %.3g%% of round trips, so %s, spread evenly over the time", 100*share, r.describeLoss())
	} else if isolated > 0 {
		r.note("%s: %.3g%% of round trips, so %s", units.Plural(isolated, "isolated time-out"), 100*share, r.describeLoss())
	}
	if outages > 0 {
		r.note("%s, from time-outs in a row", units.Plural(outages, "outage"))
	}
	if typical > coarseInterval {
		r.warn("probes are %s apart, which is too coarse to show shorter bursts of loss or delay: the real network may be worse", Round(typical))
	}
	return nil
}

// addStep has a probe's round trip hold from start on.
func (r *Recording) addStep(start time.Duration, p probe) {
	trips := r.RoundTrips
	if last := len(trips.RTTs) - 1; last >= 0 && trips.RTTs[last] == p.rtt && (trips.Skews == nil || trips.Skews[last] == p.skew) {
		return
	}
	trips.Starts, trips.RTTs = append(trips.Starts, start), append(trips.RTTs, p.rtt)
	if trips.Skews != nil {
		trips.Skews = append(trips.Skews, p.skew)
	}
}

func (r *Recording) describeLoss() string {
	up, down := 100*r.RoundTrips.Loss[0], 100*r.RoundTrips.Loss[1]
	if up == down {
		return fmt.Sprintf("%.3g%% loss each way", up)
	}
	return fmt.Sprintf("%.3g%% loss up and %.3g%% down", up, down)
}

func noReply(tool string, sent int) error {
	if sent == 0 {
		return fmt.Errorf("%s sent nothing that the file tells of, so there is no reply to replay: see what it printed, and record again", tool)
	}
	return fmt.Errorf("there is no reply to any of its %s, so there is no delay to replay: record a host that answers, or for a dead link, write {loss: 100%%}",
		units.Plural(sent, "probe"))
}

// splitLoss gives the loss up and down that loses this share of round trips:
// in the ratio of the counts, or if there are none, evenly.
func splitLoss(roundTrip float64, lost [2]int) [2]float64 {
	if lost == [2]int{} {
		each := 1 - math.Sqrt(1-roundTrip)
		return [2]float64{each, each}
	}
	up := roundTrip * float64(lost[0]) / float64(lost[0]+lost[1])
	return [2]float64{up, (roundTrip - up) / (1 - up)}
}

func (r *Recording) sumUp(probes []probe) {
	f := &r.Figures
	f.Sent, f.Min = len(probes), maxRTT
	var total float64
	for _, p := range probes {
		if p.rtt != unanswered {
			f.Replies++
			total += float64(p.rtt)
			f.Min, f.Max = min(f.Min, p.rtt), max(f.Max, p.rtt)
		}
	}
	f.Mean = min(max(time.Duration(total/float64(max(f.Replies, 1))), f.Min), f.Max)
}

// schedule returns when each probe begins to hold, from 0, and the typical
// time between two. Probes with no time of their own, or the same time as
// the one before, follow at that interval or at what room there is.
func (r *Recording) schedule(probes []probe, interval time.Duration) (starts []time.Duration, typical time.Duration, err error) {
	timed := timedProbes(probes)
	step := func(k int) time.Duration {
		return (probes[timed[k+1]].sent - probes[timed[k]].sent) / time.Duration(timed[k+1]-timed[k])
	}
	switch {
	case len(timed) > 1:
		steps := make([]time.Duration, len(timed)-1)
		for k := range steps {
			steps[k] = step(k)
		}
		r.timed = true
		typical = max(median(steps), time.Microsecond)
		r.note("%s, about %s apart by their timestamps", units.Plural(len(probes), "probe"), Round(typical))
		if interval > 0 {
			r.warn("interval is not used, because the file has timestamps")
		}
	case interval > 0:
		typical = interval
		r.note("%s, %s apart", units.Plural(len(probes), "probe"), Round(typical))
	default:
		typical = defaultInterval
		r.note("%s with no timestamps, taken to be 1s apart; if they were not, set interval", units.Plural(len(probes), "probe"))
	}

	starts = make([]time.Duration, len(probes))
	pauses, k := 0, 0
	for i := 1; i < len(probes); i++ {
		starts[i] = starts[i-1] + typical
		if k+1 < len(timed) && i > timed[k] {
			paused := step(k) > max(30*time.Second, 20*typical)
			starts[i] = starts[i-1] + min(typical, step(k))
			if i == timed[k+1] {
				if paused {
					pauses++
				} else {
					starts[i] = starts[timed[k]] + probes[i].sent - probes[timed[k]].sent
				}
				k++
			}
		}
		if starts[i] > maxLength {
			return nil, 0, errors.New("the probes span more than a year: check their timestamps, or interval")
		}
	}
	if pauses > 0 {
		r.note("left out %s in which no probe was sent", units.Plural(pauses, "long pause"))
	}
	return starts, typical, nil
}

// timedProbes lists the probes whose times are known and move on.
func timedProbes(probes []probe) []int {
	var timed []int
	last := untimed
	for i, p := range probes {
		if p.sent > last {
			timed, last = append(timed, i), p.sent
		}
	}
	return timed
}

// median sorts the values, of which there must be one at least.
func median[T time.Duration | float64](values []T) T {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
