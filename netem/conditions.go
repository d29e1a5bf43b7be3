package netem

import "math/bits"

// Conditions are what one direction does to packets, or the changes that an event
// makes to that. Nil leaves a setting as it is. The tags declare a profile's keys.
type Conditions struct {
	Delay             *Range        `key:"delay" form:"delay" example:"40ms" help:"the time one way"`
	ExtraDelay        *Range        `key:"extra_delay" form:"delay" example:"40ms" help:"added to the time one way, as for a spike. The network's own value and those of all events in force add up"`
	Jitter            *Range        `key:"jitter" form:"delay" example:"10ms" help:"how far each packet's delay varies, either way. A delay is never below 0"`
	Distribution      *Distribution `key:"distribution" form:"distribution" example:"normal" help:"the shape of jitter: uniform, normal, pareto, paretonormal or heavy"`
	JitterCorrelation *Range        `key:"jitter_correlation" form:"chance" example:"25%" help:"the chance that a packet has the same jitter as the last"`
	KeepOrder         *bool         `key:"keep_order" example:"true" help:"if true, a packet waits for those before it, which raises the mean delay. Otherwise jitter may reorder packets"`
	Loss              *Range        `key:"loss" form:"chance" example:"1%" help:"the share of packets that are lost in each direction. Each is lost independently, unless 'burst' is set"`
	Burst             *Range        `key:"burst" form:"burst" example:"3" help:"the mean number of packets in a run of losses (a Gilbert chain). The overall share is still that of 'loss'"`
	BurstIdle         *Range        `key:"burst_idle" form:"delay" example:"250ms" help:"the time without a packet that ends a burst. The default is 250 ms"`
	LossModel         *Chain        `key:"loss_model" form:"chain" example:"gemodel 1% 10% 70% 0.1%" help:"one of tc's Markov models, in place of 'loss', 'burst' and burst_idle: 'gemodel P R 1-H 1-K' (Gilbert–Elliott) or 'state P13 P31 P32 P23 P14'"`
	ExtraLoss         *Range        `key:"extra_loss" form:"chance" example:"0.1%" help:"a further share that is lost, independently of 'loss' or loss_model"`
	Duplicate         *Range        `key:"duplicate" form:"chance" example:"1%" help:"the share of packets that arrive twice"`
	Reorder           *Range        `key:"reorder" form:"chance" example:"5%" help:"the share of packets that skip the delay, and so overtake others"`
	ReorderGap        *Range        `key:"reorder_gap" form:"packets" example:"5" help:"the least number of packets from one that skips the delay to the next"`
	Corrupt           *Range        `key:"corrupt" form:"chance" example:"0.1%" help:"the share of packets that have one bit flipped"`
	Rate              *Range        `key:"rate" form:"bit_rate" example:"1Mbit" help:"the speed of the line, counting 28 B of headers a packet. The value 'unlimited' removes the limit that a base has"`
	Overhead          *Range        `key:"overhead" form:"overhead" example:"14B" help:"bytes that the line adds to each packet, or with a minus, saves"`
	Bucket            *Range        `key:"bucket" form:"size" example:"4kB" help:"the bytes that may pass at once after a lull, as through a token bucket"`
	Queue             *Backlog      `key:"queue" form:"backlog" example:"200ms" help:"how much may wait for the line, as a time or as a size such as 64kB. The default is 1 s, or 150 kB with a trace"`
	Limit             *Range        `key:"limit" form:"packets" example:"1000" help:"the most packets in the link at once, delayed ones included, as in tc. It replaces the default 'queue'"`
	MTU               *Range        `key:"mtu" form:"mtu" example:"1280B" help:"the largest packet, with 28 B of headers. Larger ones are dropped, and not fragmented"`
	Slot              *Range        `key:"slot" form:"delay" example:"15ms" help:"how long packets wait for their turn on a shared medium, such as Wi-Fi. All waiting packets then leave together"`
	SlotOverlap       *bool         `key:"slot_overlap" example:"true" help:"if true, the wait for a slot runs during the delay, as in tc, and not after it"`
	SlotJitter        *Range        `key:"slot_jitter" form:"delay" example:"5ms" help:"how far the wait for a slot varies, either way"`
}

// A Range is one from which each client draws its own value. Times are in nanoseconds,
// sizes in bytes, rates in bits a second and shares from 0 to 1. 0 turns a feature off.
type Range struct{ Low, High float64 }

// A Backlog is how much may wait for the line: Bytes, or if that is 0, Time.
type Backlog struct{ Time, Bytes Range }

// A param is one number of the link model. A client's draw from a range depends
// on the param's number: add new ones at the end.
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
	burstIdle
	paramCount
)

type interval struct{ low, width float64 }

// conditions are Conditions as a packet reads them.
type conditions struct {
	values [paramCount]interval
	// chain, if not nil, decides the loss in place of loss and burst.
	chain *Chain
	// given has a bit for each param that was set.
	given uint32
}

func (c *conditions) has(p param) bool { return c.given&(1<<p) != 0 }

func (c *Conditions) compile() conditions {
	params := [paramCount]*Range{
		delay: c.Delay, extraDelay: c.ExtraDelay, jitter: c.Jitter, jitterCorrelation: c.JitterCorrelation, keepOrder: switched(c.KeepOrder),
		loss: c.Loss, burst: c.Burst, burstIdle: c.BurstIdle, extraLoss: c.ExtraLoss, duplicate: c.Duplicate, reorder: c.Reorder, reorderGap: c.ReorderGap, corrupt: c.Corrupt,
		rate: c.Rate, overhead: c.Overhead, bucket: c.Bucket, limit: c.Limit, mtu: c.MTU,
		slot: c.Slot, slotJitter: c.SlotJitter, slotOverlap: switched(c.SlotOverlap),
	}
	if d := c.Distribution; d != nil {
		params[shape] = &Range{float64(*d), float64(*d)}
	}
	if c.LossModel != nil {
		params[loss] = new(Range)
	}
	if q := c.Queue; q != nil {
		params[queueTime], params[queueBytes] = &q.Time, &q.Bytes
		if q.Bytes.High > 0 {
			params[queueTime] = &Range{maxQueueTime, maxQueueTime}
		}
	}
	compiled := conditions{chain: c.LossModel}
	for p, value := range params {
		if value != nil {
			compiled.values[p] = interval{value.Low, value.High - value.Low}
			compiled.given |= 1 << p
		}
	}
	return compiled
}

func switched(on *bool) *Range {
	switch {
	case on == nil:
		return nil
	case *on:
		return &Range{1, 1}
	}
	return new(Range)
}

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
