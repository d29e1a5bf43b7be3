// Package survey measures a network's model by sending test packets through
// its links. It takes no real time, and the same plan gives the same figures.
package survey

import (
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/netem"
)

const (
	usualDuration = time.Minute
	// usualPackets is enough to see a loss of 0.01% some seventy times.
	usualPackets = 720_000
	maxPackets   = 2_000_000
	maxClients   = 200
	// closeInterval is short enough for a packet that skips its delay to overtake.
	closeInterval = time.Millisecond
)

// A Plan says what test packets to send in each direction.
type Plan struct {
	Seed uint64
	// Size is of a packet's payload.
	Size     int
	Interval time.Duration
	// Duration may be 0, for long enough to meet every event and all of a recording.
	Duration time.Duration
	// Columns is the number of points in the series for plotting.
	Columns int
}

// A Survey is what the test packets met.
type Survey struct {
	// Plan is as carried out: a long one has its packets further apart.
	Plan     Plan
	Clients  int
	Up, Down Link

	network *networks.Network
	// warnings are those of a run as long as the duration that was asked for.
	warnings []string
	// notes say how the network was understood, and what the figures leave out.
	notes []string
}

// A Link holds the figures of one direction, over all clients. Shares are from 0 to 1.
type Link struct {
	// Delay is nil if nothing arrived.
	Delay *Delay  `json:"delay_ms"`
	Loss  float64 `json:"loss"`
	// Drops splits the loss by its cause.
	Drops map[netem.Drop]float64 `json:"-"`
	// MeanBurst is the mean number of packets in a run of losses.
	MeanBurst float64 `json:"mean_burst"`
	// These are shares of the packets that were not lost. A reordered packet
	// is one that overtook another, when they were ReorderInterval apart.
	Duplicate       float64       `json:"duplicate"`
	Reorder         float64       `json:"reorder"`
	Corrupt         float64       `json:"corrupt"`
	ReorderInterval time.Duration `json:"-"`
	// BitRate is what a full line carried, headers included, and 0 if it has no limit.
	BitRate float64 `json:"rate_bps"`

	// Stream is nil for datagrams. With it, the figures are of messages, and only Delay and Loss apply.
	Stream *Stream `json:"stream,omitempty"`

	// Timeline is what the first client met, in equal parts of the duration.
	Timeline []Moment `json:"-"`
}

// Delay sums up the times that packets took.
type Delay struct {
	Min, Mean, P50, P99, Max time.Duration
	// Spread counts the packets in equal steps from Min to P99.
	Spread []int
}

// A Moment is a part of one client's time.
type Moment struct {
	Sent, Lost int
	MaxDelay   time.Duration
}

// Measure carries out the plan.
func Measure(n *networks.Network, plan Plan) Survey {
	s := newSurvey(n, plan, usualPackets, maxPackets)
	s.Up = s.measure(side{n, "up", plan.Seed}, n.Recording.Capacity[0])
	s.Down = s.measure(side{n, "down", plan.Seed}, n.Recording.Capacity[1])
	return s
}

// newSurvey completes a plan so that all clients send the usual number of packets, and none more than the most.
func newSurvey(n *networks.Network, plan Plan, usual, most int) Survey {
	warnings := n.Warnings(plan.Duration)
	if plan.Duration == 0 {
		plan.Duration = coveringDuration(n)
	}
	plan.Interval = max(plan.Interval, plan.Duration/time.Duration(most))
	return Survey{Plan: plan, Clients: min(max(usual/plan.packets(), 1), maxClients), network: n, warnings: warnings, notes: n.Notes()}
}

func (p Plan) packets() int { return max(1, int((p.Duration+p.Interval/2)/p.Interval)) }

func coveringDuration(n *networks.Network) time.Duration {
	const longestRun = 7 * 24 * time.Hour
	duration, met := usualDuration, map[string]bool{}
	for _, span := range n.Spans(longestRun) {
		if !met[span.Label] && span.From >= duration {
			duration = span.From + usualDuration
		}
		met[span.Label] = true
	}
	return wholeLaps(duration, n.Recording.Length)
}

// wholeLaps rounds a duration up, so that each part of a recording counts equally.
func wholeLaps(duration, lap time.Duration) time.Duration {
	if lap == 0 {
		return duration
	}
	return (duration + lap - 1) / lap * lap
}

// A side is one direction of a network.
type side struct {
	network *networks.Network
	name    string
	seed    uint64
}

func (s side) link(client int) netem.Link {
	up, down := s.network.Links(s.seed*maxClients + uint64(client))
	if s.name == "up" {
		return up
	}
	return down
}

// sets reports whether the network has a key, or keys under it, for this direction.
func (s side) sets(key string) bool {
	return s.network.Mapping.Item(key) != nil || s.network.Mapping.Item(s.name).Item(key) != nil
}

func (s Survey) measure(side side, trace netem.Capacity) Link {
	link := sendSteadily(side, s.Plan, s.Clients)
	if link.Reorder == 0 && s.Plan.Interval > closeInterval && side.sets("reorder") {
		closer := s.Plan
		closer.Interval, closer.Duration = closeInterval, closeInterval*time.Duration(s.Plan.packets())
		link.Reorder, link.ReorderInterval = sendSteadily(side, closer, s.Clients).Reorder, closeInterval
	}
	if len(trace) > 0 || side.sets("rate") {
		link.BitRate = saturate(side, s.Plan.Duration, trace)
	}
	return link
}

func sendSteadily(side side, plan Plan, clients int) Link {
	packets := plan.packets()
	t := tally{delays: make([]time.Duration, 0, clients*packets), drops: map[netem.Drop]int{}}
	timeline := make([]Moment, min(plan.Columns, packets))
	for client := range clients {
		link := side.link(client)
		t.latestDue, t.inBurst = 0, false
		for i := range packets {
			now := time.Duration(i) * plan.Interval
			fate := link.Send(now, plan.Size)
			t.add(now, fate)
			if client == 0 && len(timeline) > 0 {
				timeline[i*len(timeline)/packets].add(now, fate)
			}
		}
	}
	link := t.figures(clients*packets, plan.Columns)
	link.ReorderInterval, link.Timeline = plan.Interval, timeline
	return link
}

func (m *Moment) add(now time.Duration, fate netem.Fate) {
	m.Sent++
	if fate.Copies == 0 {
		m.Lost++
		return
	}
	m.MaxDelay = max(m.MaxDelay, fate.Due[0]-now)
}

// A tally counts the fates of one client's packets after another's.
type tally struct {
	delays                                   []time.Duration
	drops                                    map[netem.Drop]int
	bursts, duplicated, corrupted, reordered int

	latestDue time.Duration
	inBurst   bool
}

func (t *tally) add(now time.Duration, fate netem.Fate) {
	if fate.Copies == 0 {
		t.drops[fate.Drop]++
		if !t.inBurst {
			t.bursts++
		}
		t.inBurst = true
		return
	}
	t.inBurst = false
	t.delays = append(t.delays, fate.Due[0]-now)
	t.duplicated += fate.Copies - 1
	if fate.Corrupt {
		t.corrupted++
	}
	if fate.Due[0] < t.latestDue {
		t.reordered++
	}
	t.latestDue = max(t.latestDue, fate.Due[0])
}

func ratio(n, of int) float64 { return float64(n) / float64(max(of, 1)) }

func (t *tally) figures(sent, columns int) Link {
	arrived := len(t.delays)
	link := Link{
		Delay: sumUp(t.delays, columns),
		Loss:  ratio(sent-arrived, sent), Drops: map[netem.Drop]float64{}, MeanBurst: ratio(sent-arrived, t.bursts),
		Duplicate: ratio(t.duplicated, arrived), Corrupt: ratio(t.corrupted, arrived), Reorder: ratio(t.reordered, arrived),
	}
	for cause, n := range t.drops {
		link.Drops[cause] = ratio(n, sent)
	}
	return link
}

func sumUp(delays []time.Duration, columns int) *Delay {
	if len(delays) == 0 {
		return nil
	}
	slices.Sort(delays)
	percentile := func(p int) time.Duration { return delays[(len(delays)*p+99)/100-1] }
	d := &Delay{Min: delays[0], P50: percentile(50), P99: percentile(99), Max: percentile(100), Spread: make([]int, columns)}
	var excess float64
	for _, delay := range delays {
		excess += float64(delay - d.Min)
		if columns > 0 && delay <= d.P99 {
			d.Spread[min(int(float64(delay-d.Min)/float64(d.P99-d.Min+1)*float64(columns)), columns-1)]++
		}
	}
	d.Mean = d.Min + time.Duration(math.Round(excess/float64(len(delays))))
	return d
}
