package exec

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/internal/path"
)

// streamFiles is what a client takes that holds two connections open, each with a socket to it and one to the server.
const streamFiles = 4

// A streamEndpoint takes the client's connections. The path carries them, and the engine ends them with the life.
type streamEndpoint struct {
	streams *path.Streams
	addr    netip.AddrPort
}

func openStreamEndpoint(b *bot) (_ endpoint, err error) {
	e := &streamEndpoint{streams: b.life.Path.Streams()}
	e.streams.OnSent = func(at time.Duration) {
		b.noteSent(at)
		b.notePeer()
	}
	e.streams.OnHeard = func(at time.Duration) {
		before := b.status
		if b.noteHeard(at); b.status != before {
			b.life.Wake() // for the engine to see that it has joined
		}
	}
	e.addr, err = e.streams.Listen()
	return e, err
}

func (e *streamEndpoint) address() string { return e.addr.String() }

func (*streamEndpoint) deliver([]byte) {}

func (*streamEndpoint) close() {}

var serverHungUp = &fault{reason: "server closed the connection", hint: "it refused or dropped the client, and its own log may say why"}

// hungUp reports whether the server has closed the client's newest connection.
func (b *bot) hungUp() bool {
	e, ok := b.endpoint.(*streamEndpoint)
	return ok && e.streams.HungUp()
}
