package run

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/netem"
)

// Both of a bot's links are at the bot's end of the transport:
//
//	bot ──sendUp──▶ up link ──releaseUp──▶ socket ──▶ server
//	bot ◀──releaseDown── down link ◀──Receive── socket ◀── server

// linkPacketsMax bounds the packets on one bot's link, each way: over two
// minutes' worth at 60 Hz. Any more count as dropped by the machine.
const linkPacketsMax = 8192

// A ledger accounts for every packet that is offered to a link:
//
//	offered + duplicated = delivered + modelDrops + machineDrops + packets still on a link
type ledger struct {
	offered, duplicated, delivered, modelDrops, machineDrops int64
}

func (l ledger) balances(onLinks int) bool {
	return l.offered+l.duplicated == l.delivered+l.modelDrops+l.machineDrops+int64(onLinks)
}

// sendUp is the bot's Send.
func (s *seat) sendUp(packet []byte) {
	profiler := s.squad.worker.profiler
	profiler.Label(probe.Links)
	s.recorder.Count(metric.PacketsUp, s.now, 1)
	s.recorder.Count(metric.BytesUp, s.now, len(packet))
	s.offer(Up, &s.up, s.squad.up, s.now, packet)
	profiler.Label(probe.Bots)
}

// Receive takes a datagram from the seat's socket.
func (s *seat) Receive(at time.Duration, _ netip.AddrPort, packet []byte) {
	if s.target != nil {
		raise(&s.target.answered)
	}
	if s.active() {
		s.recorder.Count(metric.PacketsDown, at, 1)
		s.recorder.Count(metric.BytesDown, at, len(packet))
		s.offer(Down, &s.down, s.squad.down, at, packet)
	}
}

// Lost counts what the machine dropped at the seat's socket.
func (s *seat) Lost(at time.Duration, n int) {
	s.recorder.CountCause(metric.PacketsDropped, at, metric.CauseMachine, n)
}

func (s *seat) offer(direction Direction, link *netem.Link, queue *netem.Queue[*seat], at time.Duration, packet []byte) {
	ledger := &s.squad.worker.ledger
	ledger.offered++
	fate := link.Send(at, len(packet))
	if fate.Copies == 0 {
		ledger.modelDrops++
		s.recorder.CountCause(metric.PacketsDropped, at, metric.CauseModel, 1)
		if s.tracer != nil && s.tracer.Drop != nil {
			s.tracer.Drop(at, direction, fate.Drop)
		}
		return
	}
	ledger.duplicated += int64(fate.Copies - 1)
	queued := queue.Put(fate, s, packet)
	s.onLink += queued
	if refused := fate.Copies - queued; refused > 0 {
		ledger.machineDrops += int64(refused)
		s.Lost(at, refused)
	}
}

// releaseUp sends a packet that has crossed the up link, even if its bot is gone.
func (s *seat) releaseUp(packet netem.Packet[*seat]) {
	if s.target != nil {
		raise(&s.target.tried)
	}
	s.socket.Send(netip.AddrPort{}, packet.Data)
	s.leftLink()
	if s.stage == resting {
		s.now = max(s.now, packet.Due)
		s.reschedule()
	}
}

// releaseDown gives the bot a packet that has crossed the down link. The bot is
// told when it was due, so that the tester's own lateness is not taken for the network's.
func (s *seat) releaseDown(packet netem.Packet[*seat]) {
	s.leftLink()
	s.now = max(s.now, packet.Due)
	if s.bot != nil {
		s.bot.Receive(s.now, packet.Data)
		s.review()
	}
	s.reschedule()
}

func (s *seat) leftLink() {
	s.onLink--
	s.squad.worker.ledger.delivered++
}
