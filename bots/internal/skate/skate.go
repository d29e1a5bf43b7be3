// Package skate is a game for tests of the whole client. Its physics are in
// floating point, and its snapshots round them to 32 bits. It is the game of examples/script.
package skate

import (
	"encoding/binary"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
)

// Driver is the driver named skate.
type Driver struct{}

// Name is skate.
func (Driver) Name() string { return "skate" }

type options struct {
	Waits bool `key:"waits" help:"a starved server waits for the next number, and does not pass it"`
	Bare  bool `key:"bare" help:"the bots take snapshots to have only an ack and a state"`
	Shove int  `key:"shove" help:"the server shoves each player after so many ticks"`
	Tells bool `key:"tells" help:"it says so"`
}

// Prepare returns a game that is a driver.Server too.
func (Driver) Prepare(settings driver.Settings) (driver.Game, error) {
	g := &game{server: settings.Server}
	err := settings.Options.Decode(&g.options)
	if err != nil {
		return nil, err
	}
	rules := bots.Rules[int8, state]{
		Tick:     settings.Server.Tick,
		Input:    func(step *play.Step) int8 { return int8(math.Copysign(math.Ceil(math.Abs(step.Move.X)), step.Move.X)) },
		Step:     step,
		Distance: func(a, b state) float64 { return math.Abs(a.x - b.x) },
		Look:     func(s state, view *play.View) { view.Self.Position.X = s.x },
	}
	if !g.Bare {
		rules.Has = bots.Queued | bots.Repeated | bots.QueueDelay
	}
	g.Game, err = bots.NewGame(settings, rules, g.newCodec)
	return g, err
}

type game struct {
	driver.Game
	options
	server driver.ServerSettings
}

type state struct{ x, v float64 }

// The conversions keep a compiler from fusing the arithmetic, which a script cannot.
func step(s state, push int8) state {
	v := float64(s.v*0.9) + float64(push)/2
	return state{s.x + v/60, v}
}

// A snapshot's Waited is in whole milliseconds, and -1 for a guess.
type snapshot struct {
	Ack, Queued, Repeated, Waited int32
	X, V                          float32
	Shoved                        int32
}

var order = binary.LittleEndian

// A client's packet is the first input's number, and a byte for each input.
func (g *game) newCodec(driver.BotConfig) bots.Codec[int8, state] {
	var packet []byte
	encode := func(first int64, inputs []int8) []byte {
		packet = order.AppendUint32(packet[:0], uint32(first))
		for _, input := range inputs {
			packet = append(packet, byte(input))
		}
		return packet
	}
	decode := func(packet []byte) (decoded bots.Snapshot[state], ok bool) {
		var s snapshot
		_, err := binary.Decode(packet, order, &s)
		decoded.Ack, decoded.State = int64(s.Ack), state{float64(s.X), float64(s.V)}
		if !g.Bare {
			decoded.Queued, decoded.Repeated, decoded.QueueDelay = int(s.Queued), int(s.Repeated), time.Duration(s.Waited)*time.Millisecond
		}
		if s.Shoved > 0 {
			decoded.Cause = "shove"
		}
		return decoded, err == nil
	}
	return bots.Codec[int8, state]{Hello: func() []byte { return encode(0, nil) }, Encode: encode, Decode: decode}
}

type match struct {
	*game
	send    func(netip.AddrPort, []byte)
	players []*player
	ticks   int
	due     time.Duration
}

type player struct {
	snapshot
	state
	address netip.AddrPort
	push    int8
	queue   map[int32]queued
}

type queued struct {
	push    int8
	arrived time.Duration
}

func (g *game) NewMatch(config driver.MatchConfig) driver.Match {
	return &match{game: g, send: config.Send, due: config.Start}
}

func (m *match) Deadline() time.Duration { return m.due }
func (m *match) Close(time.Duration)     {}

func (m *match) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	seat := slices.IndexFunc(m.players, func(p *player) bool { return p.address == from })
	if seat < 0 {
		seat, m.players = len(m.players), append(m.players, &player{address: from, queue: map[int32]queued{}})
	}
	p, first := m.players[seat], int32(order.Uint32(packet))
	for i, push := range packet[4:] {
		seq := first + int32(i)
		if _, known := p.queue[seq]; !known && seq > p.Ack {
			p.queue[seq] = queued{int8(push), now}
		}
	}
}

func (m *match) Advance(now time.Duration) {
	m.ticks, m.due = m.ticks+1, m.due+m.server.Tick
	for _, p := range m.players {
		m.move(now, p)
		if m.ticks%m.server.SnapshotEvery == 0 {
			p.X, p.V, p.Queued = float32(p.x), float32(p.v), int32(len(p.queue))
			packet, _ := binary.Append(nil, order, &p.snapshot) // its size is fixed
			m.send(p.address, packet)
			p.Shoved = 0
		}
	}
}

func (m *match) move(now time.Duration, p *player) {
	input, came := p.queue[p.Ack+1]
	if came {
		delete(p.queue, p.Ack+1)
		p.Ack, p.push, p.Waited = p.Ack+1, input.push, int32((now - input.arrived).Milliseconds())
	} else {
		p.Repeated++
		if !m.Waits {
			p.Ack, p.Waited = p.Ack+1, -1
		}
	}
	p.state = step(p.state, p.push)
	if m.ticks != m.Shove {
		return
	}
	p.v += 5
	if m.Tells {
		p.Shoved = 1
	}
}
