package serve

import (
	"net"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// An outlet is one goroutine's way out to the socket and to the figures, with a
// gate of its own, since gates keep nothing that they would have to share.
type outlet struct {
	socket *net.UDPConn
	clock  func() time.Duration
	// collector is the goroutine's own, and recorder adds the live metrics to it.
	collector *record.Collector
	recorder  metric.Recorder
	gate      driver.Gate
	drops     int64
}

func (o *outlet) send(to netip.AddrPort, packet []byte) {
	now := o.clock()
	o.recorder.Count(metric.PacketsDown, now, 1)
	o.recorder.Count(metric.BytesDown, now, len(packet))
	if !transport.Send(o.socket, to, packet) {
		o.dropped(now, 1)
	}
}

func (o *outlet) dropped(now time.Duration, n int) {
	o.drops += int64(n)
	o.recorder.CountCause(metric.PacketsDropped, now, metric.CauseMachine, n)
}

func (o *outlet) rejected(now time.Duration, cause string) {
	o.recorder.CountCause(metric.PacketsRejected, now, cause, 1)
}
