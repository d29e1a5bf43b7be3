package bots

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// joinTripMax bounds the round trip that is guessed from how long a join took.
const joinTripMax = time.Second

// pacing is a Client's lead on its server. A server either runs on, giving each tick the
// next number whether or not that input has come, or waits for each number. A resync suits
// both without being told which: it skips only numbers that the server has passed.
type pacing struct {
	pacer *Pacer
	// trip is how many inputs were under way, there and back, when the server was last fed.
	trip int64
	// extra is how many steps to take beyond those that are due, or if negative to leave out.
	extra int64
	// steersFrom is the first input whose fate shows the present lead.
	steersFrom int64
	// repeats counts those that the pacer has yet to hear of, and starved those in a row.
	repeats, starved int
	// starting is true until the second snapshot, and timed once the pacer has heard of an arrival.
	starting, timed bool
}

func (c *Client[Input, State]) beginPacing(now time.Duration) {
	c.pacing = pacing{trip: int64(min(now-c.config.Start, joinTripMax)/c.Tick) + 1, starting: true}
	var lead int64
	if c.config.Client.StartLead {
		lead = int64(c.config.Client.MinBuffer)
	}
	c.shift(lead)
}

// shift moves the lead by so many steps, and starts the pacer afresh.
func (c *Client[Input, State]) shift(steps int64) {
	p := &c.pacing
	p.pacer, p.timed = NewPacer(c.config.Client, c.Tick), false
	p.extra, p.steersFrom = steps, c.inputs.Newest()+max(steps, 0)+1
}

// overtake puts the client ahead of a server that has run on.
func (c *Client[Input, State]) overtake() {
	if c.latest.Ack > c.inputs.Newest() {
		c.inputs.skipTo(c.latest.Ack)
	}
	c.shift(c.latest.Ack + c.pacing.trip + int64(c.config.Client.MinBuffer) - c.inputs.Newest())
}

// stepsDue runs the accumulator's frame. Time that it cannot make up for calls for a resync.
func (c *Client[Input, State]) stepsDue(now time.Duration) int64 {
	p := &c.pacing
	steps, forfeited := c.frames.Frame(now, p.pacer.Speed())
	if lead := c.inputs.Newest() - c.latest.Ack; forfeited > 0 && lead <= 0 {
		c.config.Recorder.Count(metric.Resyncs, now, 1)
		steps = 1
		if lead < 0 {
			steps += int((now - c.heard) / c.Tick)
			c.overtake()
		} else {
			c.shift(int64(c.config.Client.MinBuffer))
		}
	}
	total := int64(steps) + p.extra
	p.extra = min(total, 0)
	return max(total, 0)
}

// pace steers by the latest snapshot.
func (c *Client[Input, State]) pace(now time.Duration, news progress) {
	p, s := &c.pacing, &c.latest
	repeats, starting := p.repeats, p.starting
	p.repeats, p.starting = 0, false
	if starting && c.config.Client.StartLead && news.turns > 0 && news.turns == int64(repeats) {
		c.overtake() // The server has run on since the hello.
	}
	if s.Ack-news.turns < p.steersFrom {
		return // It tells of ticks from before the lead was moved.
	}
	lead := c.inputs.Newest() - s.Ack
	slack := int64(s.Queued)
	if repeats > 0 && s.Queued == 0 || lead < 0 {
		slack = min(lead-p.trip, 0)
	} else if news.turns > 0 {
		p.trip = max(lead-slack, 0)
	}
	if c.Has&Queued != 0 {
		c.dilate(now, news.turns, repeats)
	}
	if !p.pacer.Strayed(now, time.Duration(slack)*c.Tick) {
		return
	}
	c.config.Recorder.Count(metric.Resyncs, now, 1)
	if slack < 0 {
		c.overtake()
	} else {
		c.shift(int64(c.config.Client.MinBuffer) - slack)
	}
}

func (c *Client[Input, State]) dilate(now time.Duration, turns int64, repeats int) {
	p, s := &c.pacing, &c.latest
	if repeats == 0 {
		p.starved = 0
	}
	p.starved = min(p.starved+repeats, c.config.Client.MaxBuffer)
	if c.Has&QueueDelay != 0 {
		c.tellArrivals(turns, repeats)
	}
	if p.timed || !p.pacer.needsArrivals() {
		p.pacer.Snapshot(now, Feedback{Depth: s.Queued, Repeats: repeats})
	}
	p.pacer.Record(c.config.Recorder, now)
}

// tellArrivals has the newest input's wait stand for all that ran since the last snapshot.
// Of those that starved, the first came about as many ticks late as have starved in a row.
func (c *Client[Input, State]) tellArrivals(turns int64, repeats int) {
	p, s := &c.pacing, &c.latest
	acked := c.inputs.At(s.Ack)
	if acked == nil {
		return
	}
	for i := range min(repeats, p.starved) {
		p.pacer.Arrived(s.Ack, acked.Taken, -time.Duration(p.starved-i)*c.Tick)
		p.timed = true
	}
	if s.QueueDelay < 0 {
		return
	}
	for range turns - int64(repeats) {
		p.pacer.Arrived(s.Ack, acked.Taken, s.QueueDelay)
		p.timed = true
	}
}
