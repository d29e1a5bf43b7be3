// Package story holds what happened to one bot, as the plain data of explain's JSON.
package story

import (
	"cmp"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
)

// Format is the version of the JSON form of a Story.
const Format = 1

// A Story is what happened to one bot from one time until another.
type Story struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	Bot     int    `json:"bot"`
	Group   string `json:"group"`
	// Match is the one that was replayed. Where a server put the bot of a recorded story is not known.
	Match *int   `json:"match,omitempty"`
	Seed  uint64 `json:"seed"`
	// Twin says that the run was on the real clock, and so had other events.
	Twin bool `json:"twin"`
	// Recorded says that the story is from the run's flight recorder, and not from a replay.
	Recorded bool           `json:"recorded"`
	From     result.Seconds `json:"from"`
	Until    result.Seconds `json:"until"`
	Notes    []string       `json:"notes,omitempty"`
	// Full holds the spans that are told in full. Packets, Queue and Tracks are of those alone.
	Full []Span `json:"full"`
	// Listed holds the spans whose corrections are all listed. For the rest there are only Totals and Causes.
	Listed []Span `json:"listed"`
	// Events are in order of their beginning.
	Events []Event `json:"events"`
	// Corrections lists each one, where Events may join several.
	Corrections []Correction `json:"corrections"`
	// Totals counts the events of each kind. It lacks those that the game did not report, or a recording did not keep.
	Totals map[Kind]int `json:"totals"`
	// Causes counts the corrections by cause, listed or not.
	Causes map[string]int `json:"causes"`
	// Estimate weighs what went before the corrections that have no cause. One bot has too few, so it is of more.
	Estimate *Estimate `json:"estimated_causes,omitempty"`
	Packets  []Packet  `json:"packets"`
	Queue    []Queue   `json:"queue,omitempty"`
	// Tracks are empty for a game that gives no positions.
	Tracks Tracks `json:"tracks,omitzero"`

	// The rest is for charts.
	Moments            []Moment       `json:"-"`
	Warmup             result.Seconds `json:"-"`
	Phases, LinkEvents []result.Span  `json:"-"`
}

// A Span is a stretch of the story.
type Span = result.Interval

// Holds reports whether a time lies in any of some spans.
func Holds(spans []Span, at result.Seconds) bool {
	return slices.ContainsFunc(spans, func(s Span) bool { return s.From <= at && at < s.Until })
}

// An Estimate is of the bots of the story's group: those of the whole "run", or of the replayed "match".
type Estimate struct {
	Of string `json:"of"`
	estimate.Breakdown
}

// A Packet is a datagram or a TCP segment, at the time that it entered a link.
type Packet struct {
	At result.Seconds `json:"at"`
	// Direction is "up" or "down".
	Direction string `json:"direction"`
	Bytes     int    `json:"bytes"`
	// Fate is Delivered, or else why the link dropped it: loss, outage, link_queue, mtu or rebind.
	Fate string `json:"fate"`
	// Delay is how long the link took to deliver it.
	Delay result.Seconds `json:"delay,omitempty"`
	// Again marks a retransmission.
	Again bool `json:"retransmission,omitempty"`
}

// Delivered is the fate of a packet that crossed its link.
const Delivered = "delivered"

// A Queue is how many of the bot's inputs waited at the server.
type Queue struct {
	At    result.Seconds `json:"at"`
	Depth float64        `json:"depth"`
	// Target is the depth that the bot last steered to, if it has said.
	Target *float64 `json:"target,omitempty"`
}

// A Correction is one snapshot that changed the bot's predicted state.
type Correction struct {
	At            result.Seconds `json:"at"`
	Cause         string         `json:"cause"`
	Metres        float64        `json:"distance_m"`
	ReplayedTicks int            `json:"replayed_ticks"`
	// After lists the trouble that went before one that has no cause, which may be chance.
	After []estimate.Kind `json:"after,omitempty"`
	// From and To are where it found and left the player, if that is known.
	From *Position `json:"from,omitempty"`
	To   *Position `json:"to,omitempty"`
}

// Why words the cause, and what went before.
func (c Correction) Why() string {
	why := cmp.Or(c.Cause, "no cause given")
	if c.After != nil {
		why += ", after " + estimate.Words(c.After...)
	}
	return why
}

// Distance words how far the bot was moved. A correction may be of other state, such as a timer.
func (c Correction) Distance() string {
	if c.Metres == 0 {
		return "did not move"
	}
	return result.Quantity(c.Metres, metric.Metres)
}

// A Moment sums up a short stretch of the story.
type Moment struct {
	At                  result.Seconds
	Lead, Depth, Target Mean
}

// A Mean averages samples.
type Mean struct{ sum, count float64 }

// Add takes a sample.
func (m *Mean) Add(value float64) { m.sum, m.count = m.sum+value, m.count+1 }

// Value returns the mean, and false if there were no samples.
func (m Mean) Value() (float64, bool) { return m.sum / m.count, m.count > 0 }
