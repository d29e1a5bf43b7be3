package netem

import (
	"math/bits"
	"time"

	"github.com/loadbot-project/loadbot/netem/internal/recording"
)

// A param is one number of the link model. Times are in nanoseconds, sizes in
// bytes and shares from 0 to 1, and 0 turns a feature off. A client's draw
// from a range depends on the param's number: add new ones at the end.
type param uint8

const (
	delay param = iota
	extraDelay
	jitter
	shape
	jitterCorrelation
	keepOrder
	loss
	burst
	duplicate
	reorder
	reorderGap
	corrupt
	rate
	overhead
	queueTime
	queueBytes
	limit
	mtu
	slot
	slotJitter
	slotOverlap
	extraLoss
	bucket
	paramCount
)

// An interval is a range from which each client draws its own value.
type interval struct{ low, width float64 }

// conditions is the link model's settings for one direction, or the changes
// that an event makes to them.
type conditions struct {
	values [paramCount]interval
	// chain, if not nil, decides the loss in place of loss and burst.
	chain *chain
	// given has a bit for each param that was set.
	given uint32
}

func (c *conditions) has(p param) bool { return c.given&(1<<p) != 0 }

func (c *conditions) set(p param, low, high float64) {
	c.values[p] = interval{low, high - low}
	c.given |= 1 << p
}

// most is the highest value that any client has.
func (c *conditions) most(p param) float64 { return c.values[p].low + c.values[p].width }

// overlay applies an event's changes. Extra delays add up; all else is replaced.
func (c *conditions) overlay(changes *conditions) {
	extra := c.values[extraDelay]
	for rest := changes.given; rest != 0; rest &= rest - 1 {
		p := bits.TrailingZeros32(rest)
		c.values[p] = changes.values[p]
	}
	more := changes.values[extraDelay]
	c.values[extraDelay] = interval{extra.low + more.low, extra.width + more.width}
	if changes.has(loss) {
		c.chain = changes.chain
	}
	c.given |= changes.given
}

type direction uint8

const (
	uplink direction = iota
	downlink
)

var directionNames = []string{uplink: "up", downlink: "down"}

// A path is all that the links of one direction share.
type path struct {
	usual  conditions
	events []event
	// rebinds has the events that change the client's address.
	rebinds []event

	// direction is set along with a recording.
	direction direction
	trips     *recording.RoundTrips
	capacity  *recording.Capacity
	// traceLength is the same for both traces of a pair, to keep them in step.
	traceLength time.Duration
	// offset is where every client starts in the recording, if it is pinned.
	offset time.Duration
	pinned bool
	// postponed is the time at which a client is at that start.
	postponed time.Duration
}
