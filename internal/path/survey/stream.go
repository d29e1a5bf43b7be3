package survey

import (
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

const (
	// usualMessages is fewer than usualPackets, as each takes more work.
	usualMessages = 240_000
	// heldAfter is how much later than the median datagram a message counts as held.
	heldAfter = 10 * time.Millisecond
	// drainTime is more than a connection takes to deliver all that it holds, or to give up.
	drainTime = time.Hour
)

// A Stream holds what only a connection has, for one direction. Shares are from 0 to 1.
type Stream struct {
	// Datagram is the delay of the same messages over UDP, or nil if none arrived.
	Datagram *Delay `json:"datagram_delay_ms"`
	// Held is a share of the messages that arrived.
	Held float64 `json:"held"`
	// PacketLoss is a share of all packets, and Retransmitted of those with data.
	PacketLoss    float64 `json:"packet_loss"`
	Retransmitted float64 `json:"retransmitted"`
}

// MeasureStream carries out the plan over one TCP connection for each client, both
// ways at once. A message counts as lost if the connection had no room for it, or gave up.
func MeasureStream(n *networks.Network, plan Plan) Survey {
	segments := plan.Size/fullPayload + 1
	s := newSurvey(n, plan, usualMessages/segments, maxPackets/segments)
	if up, _ := n.Links(0); up.NextRebind(0) < s.Plan.Duration {
		s.notes = append(slices.Clip(s.notes), "a rebind resets every TCP connection, and these figures leave that out")
	}
	var ways [2]streamTally
	for client := range s.Clients {
		up, down := side{n, "up", plan.Seed}.link(client), side{n, "down", plan.Seed}.link(client)
		talk := conversation{ways: &ways, plan: s.Plan}
		if client == 0 {
			columns := min(plan.Columns, s.Plan.packets())
			talk.timelines = [2][]Moment{make([]Moment, columns), make([]Moment, columns)}
			s.Up.Timeline, s.Down.Timeline = talk.timelines[tcp.Up], talk.timelines[tcp.Down]
		}
		talk.run(tcp.NewLink(&up, &down, &talk), client)
	}
	ways[tcp.Up].fill(&s.Up, sendSteadily(side{n, "up", plan.Seed}, s.Plan, s.Clients).Delay, plan.Columns)
	ways[tcp.Down].fill(&s.Down, sendSteadily(side{n, "down", plan.Seed}, s.Plan, s.Clients).Delay, plan.Columns)
	return s
}

type streamTally struct {
	delays                                        []time.Duration
	messages, packets, dropped, segments, repeats int
}

func (t *streamTally) fill(l *Link, datagram *Delay, columns int) {
	held := 0
	for _, delay := range t.delays {
		if datagram != nil && delay > datagram.P50+heldAfter {
			held++
		}
	}
	l.Delay, l.Loss = sumUp(t.delays, columns), ratio(t.messages-len(t.delays), t.messages)
	l.Stream = &Stream{
		Datagram: datagram, Held: ratio(held, len(t.delays)),
		PacketLoss: ratio(t.dropped, t.packets), Retransmitted: ratio(t.repeats, t.segments),
	}
}

// A conversation is one client's connection.
type conversation struct {
	ways      *[2]streamTally
	plan      Plan
	timelines [2][]Moment // of the first client only
	// start is when the handshake ended, and the messages began.
	start time.Duration
}

func (c *conversation) run(link *tcp.Link, client int) {
	conn := link.Dial(0)
	for !conn.Accepted() && !conn.TimedOut() {
		c.start = link.Next()
		link.Advance(c.start)
	}
	// No two clients have the same phase between their ticks and the server's.
	_, phase := math.Modf(float64(client+1) * math.Phi)
	offsets := [2]time.Duration{tcp.Down: time.Duration(phase * float64(c.plan.Interval))}
	message := make([]byte, c.plan.Size)
	for i := range c.plan.packets() {
		for direction, flow := range [...]*tcp.Flow{tcp.Up: &conn.Up, tcp.Down: &conn.Down} {
			now := c.start + time.Duration(i)*c.plan.Interval + offsets[direction]
			link.Advance(now)
			arrived, _ := flow.Peek()
			flow.Discard(len(arrived))
			c.ways[direction].messages++
			if m := c.moment(tcp.Direction(direction), now); m != nil {
				m.Sent, m.Lost = m.Sent+1, m.Lost+1 // until it is delivered
			}
			if flow.Room() >= len(message) {
				flow.Write(now, message)
			}
		}
	}
	link.Advance(c.start + c.plan.Duration + drainTime)
}

func (c *conversation) moment(direction tcp.Direction, written time.Duration) *Moment {
	timeline := c.timelines[direction]
	if len(timeline) == 0 {
		return nil
	}
	return &timeline[int((written-c.start)/c.plan.Interval)*len(timeline)/c.plan.packets()]
}

func (c *conversation) Transmitted(sent tcp.Transmission) {
	t := &c.ways[sent.Direction]
	t.packets++
	if sent.Drop != 0 {
		t.dropped++
	}
	if sent.Bytes > 0 {
		t.segments++
		if sent.Again {
			t.repeats++
		}
	}
}

func (c *conversation) Delivered(direction tcp.Direction, _ int, written, at time.Duration) {
	t := &c.ways[direction]
	t.delays = append(t.delays, at-written)
	if m := c.moment(direction, written); m != nil {
		m.Lost, m.MaxDelay = m.Lost-1, max(m.MaxDelay, at-written)
	}
}
