package exec

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// A protocol is a way to carry a client's traffic.
type protocol struct {
	name string
	// networks are those on which a server of this protocol may listen.
	networks []string
	// streams says that the link carries connections.
	streams bool
	// open is nil if there is no link.
	open func(*bot) (endpoint, error)
}

// protocols has the default first.
var protocols = []protocol{
	{name: "udp", networks: []string{"udp"}, open: openDatagramEndpoint},
	{name: "tcp", networks: []string{"tcp"}, streams: true, open: openStreamEndpoint},
	{name: "none", networks: []string{"udp", "tcp"}},
}

func findProtocol(name string) (protocol, error) {
	var names []string
	for _, p := range protocols {
		if p.name == name {
			return p, nil
		}
		names = append(names, p.name)
	}
	return protocol{}, fmt.Errorf("options.protocol: unknown protocol %s: %s", units.Quote(name), units.Suggest(name, names))
}

func (p protocol) linked() bool { return p.open != nil }

// An endpoint is the near end of a bot's link: a loopback address that stands in
// for the server's. It belongs to the bot's goroutine, and calls the bot's
// noteSent for what the client sends.
type endpoint interface {
	address() string
	// deliver passes on what has come from the server.
	deliver(packet []byte)
	close()
}

// A datagramEndpoint is polled by the bot's worker with all its other sockets, so
// a datagram wakes no goroutine, and enters the link at the time when it arrived.
type datagramEndpoint struct {
	bot    *bot
	socket transport.Socket
	// client is the address that the process last sent from.
	client netip.AddrPort
}

func openDatagramEndpoint(b *bot) (_ endpoint, err error) {
	e := &datagramEndpoint{bot: b}
	e.socket, err = b.link.Listen(e)
	return e, err
}

func (e *datagramEndpoint) address() string { return e.socket.Addr().String() }

func (e *datagramEndpoint) Receive(at time.Duration, from netip.AddrPort, packet []byte) {
	e.client = from
	e.bot.link.Send(e.bot.noteSent(at), packet)
}

func (e *datagramEndpoint) Lost(at time.Duration, n int) {
	e.bot.config.Recorder.CountCause(metric.PacketsDropped, at, metric.CauseMachine, n)
}

func (e *datagramEndpoint) deliver(packet []byte) {
	if e.client.IsValid() {
		e.socket.Send(e.client, packet)
	}
}

func (e *datagramEndpoint) close() { _ = e.socket.Close() } // nothing is lost with it
