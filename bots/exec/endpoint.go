package exec

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec/internal/redirect"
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
	close()
}

// A socketEndpoint has {address}, and the near ends of any other destinations.
type socketEndpoint struct {
	bot     *bot
	addr    netip.AddrPort
	sockets []transport.Socket
	senders []*sender
	streams *path.Streams
	// table is nil without the library.
	table *redirect.Table
}

func openEndpoint(b *bot) (e *socketEndpoint, err error) {
	e = &socketEndpoint{bot: b, streams: b.life.Path.Streams()}
	if b.game.run.Virtual {
		if b.gateway, err = b.game.gatewayFor(b); err != nil {
			return nil, err
		}
		e.streams.Poller = b.gateway
		defer func() {
			if err != nil && b.gateway.owner == nil { // No client will come to close it.
				b.gateway.close()
			}
		}()
	}
	e.streams.OnSent = func(at time.Duration) { b.noteSent(at) }
	e.streams.OnHeard = func(at time.Duration) {
		before := b.status
		b.noteHeard(at)
		if b.status != before {
			b.life.Wake() // for the engine to see that it has joined
		}
	}
	if err := e.listen(); err != nil {
		return nil, err
	}
	if reach := b.game.reaches[b.group]; reach.all {
		e.table, err = openRouter(e, reach)
	}
	return e, err
}

// listen finds a port that is free for both protocols.
func (e *socketEndpoint) listen() (err error) {
	for range listenTries {
		if e.addr, err = e.listenUDP(transport.Loopback, nil); err != nil {
			return err
		}
		if _, err = e.streams.Listen(e.addr, nil); err == nil {
			return nil
		}
		e.close()
	}
	return err
}

// open opens a socket for the client to send to. An urgent one answers by itself, and not over the link.
func (e *socketEndpoint) open(at netip.AddrPort, r transport.Receiver, urgent bool) (socket transport.Socket, err error) {
	if g := e.bot.gateway; g != nil {
		socket, err = g.listen(at, r, urgent)
	} else {
		socket, err = e.bot.life.Path.Listen(at, r)
	}
	if err == nil {
		e.sockets = append(e.sockets, socket)
	}
	return socket, err
}

func (e *socketEndpoint) address() string { return e.addr.String() }

func (e *socketEndpoint) close() {
	for _, socket := range e.sockets {
		_ = socket.Close() // nothing is lost with it
	}
	if e.table != nil {
		e.table.Close()
	}
	e.sockets, e.table = nil, nil
}
