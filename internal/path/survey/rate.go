package survey

import (
	"time"

	"github.com/loadbot-project/loadbot/netem"
)

const (
	// headerBytes is what IPv4 and UDP add to a payload.
	headerBytes = 28
	fullPayload = 1500 - headerBytes
	// maxOffers bounds the work for one client, and enoughOffers that for all.
	maxOffers    = 4_000_000
	enoughOffers = 1_000_000
	// enoughPackets keeps the error of one packet more or less to 0.1%.
	enoughPackets = 1000
	// traceStep is the resolution of a Mahimahi trace.
	traceStep = time.Millisecond
)

// saturate returns the mean rate at which clients' full lines take packets in,
// which is the rate at which they send them on.
func saturate(side side, duration time.Duration, trace netem.Capacity) float64 {
	if len(trace) == 0 && !side.sets("events") {
		duration = time.Second // nothing changes with time, so more clients say more
	}
	duration = wholeLaps(duration, trace.Length())
	longestWait := max(traceStep, 2*duration/maxOffers)
	shortestWait := time.Nanosecond
	if len(trace) > 0 {
		shortestWait = longestWait
	}
	var total float64
	clients, offers := 0, 0
	for ; clients < maxClients && offers < enoughOffers; clients++ {
		f := flood{link: side.link(clients), size: fullPayload, shortestWait: shortestWait, longestWait: longestWait}
		total += f.run(duration)
		offers += f.offers
	}
	return total / float64(clients)
}

// A flood keeps one link's queue full.
type flood struct {
	link         netem.Link
	size, offers int
	// The wait after a refusal adapts between these, to stay well below the
	// time that one packet takes.
	shortestWait, longestWait time.Duration
}

// run counts from when the queue is first full, for a whole number of durations.
func (f *flood) run(duration time.Duration) (bitRate float64) {
	var now, fullAt time.Duration
	var packets, bytes int
	full, wait := false, f.longestWait
	for end := duration; f.offers < maxOffers; f.offers++ {
		if now >= end {
			if packets >= enoughPackets {
				break
			}
			end += duration
		}
		switch fate := f.link.Send(now, f.size); fate.Drop {
		case netem.Lost:
		case netem.TooBig:
			f.size = f.size * 7 / 8
		case netem.Overflow, netem.Outage:
			if !full && fate.Drop == netem.Overflow {
				full, fullAt, end = true, now, now+duration
			}
			now += wait
			wait = min(wait+wait/10+1, f.longestWait)
		default:
			wait = max(wait/2, f.shortestWait)
			if full {
				packets++
				bytes += fate.Copies * (f.size + headerBytes)
			}
		}
	}
	if !full || now == fullAt {
		return 0
	}
	return 8 * float64(bytes) / (now - fullAt).Seconds()
}
