package teeworlds

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/snapshot"
	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// A fakeServer seats one client as the real one would, in an empty world.
type fakeServer struct {
	send     func(datagram []byte)
	password string
	// mapSize is that of a map which it announces, and never sends.
	mapSize int32
	// epoch is when tick 0 was.
	epoch time.Duration
	// lag, of under a millisecond, is how long a datagram takes to be read.
	lag time.Duration

	client           wire.Token
	seated, playing  bool
	connected, ended time.Duration
	ack, sequence    wire.Sequence
	// unacknowledged goes out in every packet, and pending in the next.
	unacknowledged, pending []wire.Chunk

	base, lastInput int32
	// waits is the truth about how early each input came.
	waits []time.Duration
}

func (s *fakeServer) control(payload ...byte) {
	s.send(wire.Packet{Token: s.client, Ack: s.ack, Control: true, Payload: payload}.Append(nil))
}

func (s *fakeServer) close(reason string) {
	s.control(wire.AppendStrings([]byte{wire.ControlClose}, reason)...)
	s.seated, s.playing = false, false
}

func (s *fakeServer) say(kind wire.Kind, fields ...int32) {
	s.sequence = s.sequence.Next()
	s.unacknowledged = append(s.unacknowledged, wire.Chunk{Vital: true, Sequence: s.sequence, Message: wire.AppendInts(kind.Append(nil), fields...)})
	s.flush()
}

func (s *fakeServer) queue(kind wire.Kind, fields ...int32) {
	s.pending = append(s.pending, wire.Chunk{Message: wire.AppendInts(kind.Append(nil), fields...)})
}

func (s *fakeServer) flush() {
	packet := wire.Packet{Token: s.client, Ack: s.ack}
	for _, chunk := range slices.Concat(s.unacknowledged, s.pending) {
		packet.Payload = chunk.Append(packet.Payload)
		packet.Chunks++
	}
	s.pending = nil
	s.send(packet.Append(nil))
}

func (s *fakeServer) changeMap(now time.Duration) {
	s.playing, s.epoch, s.base, s.lastInput = false, now, snapshot.None, 0
	s.say(wire.MapChange)
}

func (s *fakeServer) advance(now time.Duration) {
	if (now-s.epoch)%(2*tick) != 0 || !s.seated {
		return
	}
	n := int32((now - s.epoch) / tick)
	if s.playing {
		s.queue(wire.SnapEmpty, n, n-s.base)
	}
	s.flush()
}

func (s *fakeServer) receive(now time.Duration, datagram []byte) {
	packet, _ := wire.ParsePacket(datagram, new([wire.MaxPayload]byte))
	if packet.Control {
		switch packet.Payload[0] {
		case wire.ControlToken:
			s.client = wire.Token(binary.BigEndian.Uint32(packet.Payload[1:]))
			s.control(wire.ControlToken, 1, 2, 3, 4)
		case wire.ControlConnect:
			s.seated, s.connected, s.base = true, now, snapshot.None
			s.control(wire.ControlConnectAccept)
		case wire.ControlClose:
			s.seated, s.ended = false, now
		}
		return
	}
	s.unacknowledged = slices.DeleteFunc(s.unacknowledged, func(c wire.Chunk) bool { return !c.Sequence.After(packet.Ack) })
	chunk, _, _ := wire.CutChunk(packet.Payload)
	if !s.seated || chunk.Vital && chunk.Sequence != s.ack.Next() {
		return
	}
	if chunk.Vital {
		s.ack = chunk.Sequence
	}
	s.take(now, chunk.Message)
}

func (s *fakeServer) take(now time.Duration, message []byte) {
	r := wire.NewReader(message)
	switch wire.Kind(r.Int()) {
	case wire.Info:
		if string(bytes.Split(message, []byte{0})[1]) != s.password {
			s.close("Wrong password")
			return
		}
		s.say(wire.MapChange, 0, 0, s.mapSize, 1) // with no name or checksum
	case wire.Ready:
		s.say(wire.ConReady)
	case wire.StartInfo:
		s.say(wire.ReadyToEnter)
	case wire.EnterGame:
		s.playing = true
	case wire.PlayerInput:
		if base, n := r.Int(), r.Int(); s.playing && n > s.lastInput {
			wait := s.epoch + serverTime(n) - now - s.lag
			s.base, s.lastInput, s.waits = base, n, append(s.waits, wait)
			s.queue(wire.InputTiming, n, int32(wait.Milliseconds()))
		}
	}
}

// A rig joins a bot to a fakeServer on a virtual clock. It is also the bot's
// recorder and planner.
type rig struct {
	driver.Bot
	server fakeServer
	now    time.Duration

	up, down time.Duration
	loss     float64
	random   *rand.Rand
	// due holds the deliveries to make at each time.
	due map[time.Duration][]func()

	samples map[metric.ID][]float64
	counts  map[metric.ID]int
}

func newRig(g game, client driver.ClientSettings, seed uint64) *rig {
	r := &rig{
		up: 30 * time.Millisecond, down: 10 * time.Millisecond,
		random: rand.New(rand.NewPCG(seed, 0)), due: map[time.Duration][]func(){},
	}
	r.forget()
	r.server.epoch = -time.Hour
	r.server.send = func(datagram []byte) { r.carry(r.down, datagram, r.hear) }
	client.Timeout = 5 * time.Second
	r.Bot = g.NewBot(driver.BotConfig{
		Seed: seed, JoinTimeout: 8 * time.Second, Client: client, Planner: r, Recorder: r,
		Send: func(datagram []byte) { r.carry(r.up, datagram, r.server.receive) },
	})
	return r
}

// playingRig has a bot that has settled in, and no samples yet.
func playingRig(tb testing.TB, g game, client driver.ClientSettings) *rig {
	tb.Helper()
	r := newRig(g, client, 1)
	r.pass(2 * time.Second)
	if r.Status().State != driver.Playing {
		tb.Fatalf("the bot is %+v", r.Status())
	}
	r.forget()
	return r
}

func (r *rig) forget() {
	r.samples, r.counts, r.server.waits = map[metric.ID][]float64{}, map[metric.ID]int{}, nil
}

func (r *rig) carry(delay time.Duration, datagram []byte, receive func(time.Duration, []byte)) {
	datagram = bytes.Clone(datagram)
	if r.random.Float64() >= r.loss {
		r.due[r.now+delay] = append(r.due[r.now+delay], func() { receive(r.now, datagram) })
	}
}

func (r *rig) active() bool { return r.Status().State <= driver.Playing }

func (r *rig) hear(now time.Duration, datagram []byte) {
	if r.active() {
		r.Receive(now, datagram)
	}
}

func (r *rig) pass(d time.Duration) {
	for end := r.now + d; r.now < end; r.now += time.Millisecond {
		if r.server.lag > 0 {
			r.server.advance(r.now)
		}
		for _, deliver := range r.due[r.now] {
			deliver()
		}
		delete(r.due, r.now)
		if r.server.lag == 0 {
			r.server.advance(r.now)
		}
		if r.active() && r.Deadline() <= r.now {
			r.Advance(r.now)
		}
	}
}

func (r *rig) Ask(*play.View)                  {}
func (r *rig) Answer(time.Duration) *play.Plan { return &play.Plan{Steps: []play.Step{{Ticks: 10}}} }

func (r *rig) Observe(id metric.ID, _ time.Duration, value float64) {
	r.samples[id] = append(r.samples[id], value)
}
func (r *rig) Count(id metric.ID, _ time.Duration, n int) { r.counts[id] += n }
func (r *rig) ObserveCause(id metric.ID, at time.Duration, _ string, value float64) {
	r.Observe(id, at, value)
}

func (r *rig) CountCause(id metric.ID, _ time.Duration, _ string, n int) { r.counts[id] += n }
