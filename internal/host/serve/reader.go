package serve

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

const (
	// payloadMax is what fits in an Ethernet frame. No game's packet is larger.
	payloadMax = 1472
	// datagramMax is room for any datagram, since Windows fails a read that cuts one short.
	datagramMax = 1 << 16
	// upkeepEvery is how often the reader looks up from the socket.
	upkeepEvery = 100 * time.Millisecond
	// failuresMax is how many reads in a row may fail before the socket counts
	// as broken. Some systems report an earlier send's failure at a read.
	failuresMax = 10_000
)

// The causes of packets_rejected that no game records.
const (
	causeOversized  = "oversized"
	causeOverBudget = "over_budget"
	causeNoSeat     = "no_seat"
)

// The reader takes each datagram off the socket, and passes it to the worker
// of its sender's match, or else to the gate.
type reader struct {
	*outlet
	lobby     *lobby
	refill    time.Duration
	strangers strangerBudget
	// kernelDrops is how many of the socket's drops have been recorded.
	kernelDrops int64
}

// run reads until stop is closed.
func (r *reader) run(stop <-chan struct{}) error {
	buffer := make([]byte, datagramMax)
	for {
		err := r.readUntil(time.Now().Add(upkeepEvery), buffer)
		r.countKernelDrops()
		if err != nil {
			return fmt.Errorf("reading from %s: %w", r.socket.LocalAddr(), err)
		}
		if chans.IsClosed(stop) {
			return nil
		}
	}
}

func (r *reader) readUntil(deadline time.Time, buffer []byte) error {
	if err := r.socket.SetReadDeadline(deadline); err != nil {
		return err
	}
	for failures := 0; ; {
		n, from, err := r.socket.ReadFromUDPAddrPort(buffer)
		switch {
		case err == nil:
			failures = 0
			r.route(r.clock(), transport.Unmapped(from), buffer[:n])
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil
		case errors.Is(err, net.ErrClosed) || failures == failuresMax:
			return err
		default:
			failures++
			transport.ClearErrors(r.socket)
		}
	}
}

func (r *reader) route(now time.Duration, from netip.AddrPort, packet []byte) {
	r.recorder.Count(metric.PacketsUp, now, 1)
	r.recorder.Count(metric.BytesUp, now, len(packet))
	if len(packet) > payloadMax {
		r.rejected(now, causeOversized)
		return
	}
	s, room := r.lobby.find(from)
	switch {
	case !r.withinBudget(now, from, s):
		r.rejected(now, causeOverBudget)
	case s != nil:
		if !s.match.worker.enqueue(s, now, from, packet) {
			r.dropped(now, 1)
		}
	case r.gate.Admit(now, from, packet, room) && room:
		if !r.lobby.seat(now, from, packet) {
			r.dropped(now, 1)
		}
	}
}

func (r *reader) withinBudget(now time.Duration, from netip.AddrPort, s *seat) bool {
	if s == nil {
		return r.strangers.spend(now, from)
	}
	return s.budget.spend(now, r.refill)
}

func (r *reader) countKernelDrops() {
	if total, known := transport.KernelDrops(r.socket); known {
		fresh := uint32(total - r.kernelDrops) // The kernel's count wraps at 32 bits.
		r.dropped(r.clock(), int(fresh))
		r.kernelDrops += int64(fresh)
	}
}
