package exec

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

const (
	// streamFiles is what a client takes that holds two connections open, each with a socket to it and one to the server.
	streamFiles = 4
	// listenTries is how many ports are tried for one that is free for both protocols.
	listenTries = 20
)

// A protocol is the value of options.protocol. A link carries both UDP and TCP, whichever is named.
type protocol string

func findProtocol(name string) (protocol, error) {
	if names := []string{"udp", "tcp", "none"}; name != "" && !slices.Contains(names, name) {
		return "", fmt.Errorf("options.protocol: unknown protocol %s: %s", units.Quote(name), units.Suggest(name, names))
	}
	return protocol(name), nil
}

func (p protocol) linked() bool { return p != "none" }

// networks are those on which the server may listen.
func (p protocol) networks() []string {
	if p == "udp" || p == "tcp" {
		return []string{string(p)}
	}
	return []string{"udp", "tcp"}
}

// An endpoint is the near end of a bot's link: a loopback address that stands in
// for the server's. It belongs to the bot's goroutine, and calls the bot's
// noteSent for what the client sends.
type endpoint interface {
	address() string
	// deliver passes on what has come from the server.
	deliver(packet []byte)
	close()
}

// A socketEndpoint is polled by the bot's worker with all its other sockets, so
// a datagram wakes no goroutine, and enters the link at the time when it arrived.
type socketEndpoint struct {
	bot     *bot
	socket  transport.Socket
	streams *path.Streams
	// client is the address that the process last sent from.
	client netip.AddrPort
}

func openEndpoint(b *bot) (_ endpoint, err error) {
	e := &socketEndpoint{bot: b, streams: b.life.Path.Streams()}
	e.streams.OnSent = func(at time.Duration) { b.noteSent(at) }
	e.streams.OnHeard = func(at time.Duration) {
		before := b.status
		b.noteHeard(at)
		if b.status != before {
			b.life.Wake() // for the engine to see that it has joined
		}
	}
	for range listenTries {
		if e.socket, err = b.life.Path.Listen(transport.Loopback, e); err != nil {
			break
		}
		if _, err = e.streams.Listen(e.socket.Addr(), nil); err == nil {
			break
		}
		e.close()
	}
	return e, err
}

func (e *socketEndpoint) address() string { return e.socket.Addr().String() }

func (e *socketEndpoint) Receive(at time.Duration, from netip.AddrPort, packet []byte) {
	e.client = from
	e.bot.life.Path.Send(e.bot.noteSent(at), packet)
}

func (e *socketEndpoint) Lost(at time.Duration, n int) {
	e.bot.config.Recorder.CountCause(metric.PacketsDropped, at, metric.CauseMachine, n)
}

func (e *socketEndpoint) deliver(packet []byte) {
	if e.client.IsValid() {
		e.socket.Send(e.client, packet)
	}
}

func (e *socketEndpoint) close() { _ = e.socket.Close() } // nothing is lost with it
