package script

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

const (
	socketsMax       = 64
	datagramBytesMax = 65507
)

// Protocols stack, as a WebSocket on TLS on TCP. Each is a conn to the one above, and a handler to the one below.
type (
	conn interface {
		// send keeps no reference to the data.
		send(data []byte, text bool)
		close()
	}
	handler interface {
		opened()
		// received may keep the data.
		received(data []byte, text bool)
		// closed comes unless the bot has closed the connection itself.
		closed(reason string)
	}
)

// A socket is the script's end of a connection.
type socket struct {
	bot                        *bot
	conn                       conn
	onOpen, onMessage, onClose goja.Callable
	isClosed                   bool
}

func (b *bot) newSocket() *socket {
	if len(b.sockets) == socketsMax {
		b.js.throw("a bot may have %d sockets open: close those that it is done with", socketsMax)
	}
	return &socket{bot: b}
}

// open makes the Socket of loadbot.d.ts.
func (s *socket) open(c conn) goja.Value {
	r := s.bot.js
	s.conn, s.bot.sockets = c, append(s.bot.sockets, s)
	setter := func(callback *goja.Callable) native {
		return action(func(c goja.FunctionCall) { *callback = r.function(c.Argument(0), "a socket's callback") })
	}
	return r.newObject(fields{
		"onOpen": setter(&s.onOpen), "onMessage": setter(&s.onMessage), "onClose": setter(&s.onClose),
		"send": action(s.send), "close": action(func(goja.FunctionCall) { s.close() }),
	})
}

func (s *socket) send(c goja.FunctionCall) {
	switch data := c.Argument(0); {
	case s.isClosed:
	case goja.IsString(data):
		s.conn.send([]byte(data.String()), true)
	default:
		s.conn.send(s.bot.js.bytes(data, "what is sent, unless it is a string,"), false)
	}
}

func (s *socket) close() {
	if !s.isClosed {
		s.isClosed = true
		s.conn.close()
		s.bot.sockets = slices.DeleteFunc(s.bot.sockets, func(other *socket) bool { return other == s })
	}
}

func (s *socket) opened() {
	s.bot.post(func() {
		if s.onOpen != nil && !s.isClosed {
			call(s.onOpen)
		}
	})
	s.bot.Wake()
}

func (s *socket) received(data []byte, text bool) {
	s.bot.post(func() {
		switch r := s.bot.js; {
		case s.onMessage == nil || s.isClosed:
		case text:
			call(s.onMessage, r.ToValue(string(data)))
		default:
			call(s.onMessage, r.newBytes(data))
		}
	})
}

// closed ends a life that has no socket left, unless the script says that it expects this.
func (s *socket) closed(reason string) {
	b := s.bot
	b.post(func() {
		if s.isClosed {
			return
		}
		s.close()
		if s.onClose != nil {
			call(s.onClose, b.js.ToValue(reason))
		} else if len(b.sockets) == 0 {
			b.fail(reason, "", blame.Server)
		}
	})
}

func (b *bot) serverName() string { return b.Path.Target().Name() }

// find returns the target at an address, which is the bot's own server if that is "". It fails a bot that may not go there.
func (b *bot) find(address string) *path.Target {
	own := b.Path.Target()
	if b.isOver() {
		b.js.throw("the bot's life is over")
	}
	if address == "" || address == own.Name() {
		return own
	}
	to, err := b.game.run.Find(context.Background(), address)
	switch {
	case errors.Is(err, path.ErrNotAllowed):
		b.fail(driver.TargetNotAllowed, "a script asked for "+units.Quote(address)+": if that server is yours to load, add its host to allow_targets", blame.Client)
		b.js.throw("%v", err)
	case err != nil:
		b.js.throw("%v", err)
	case to.Addr() == own.Addr():
		return own
	case b.game.run.InProcess || b.game.run.Virtual && to.Addr().Addr() != own.Addr().Addr():
		b.js.throw("%s is outside this run's own servers: to reach it, play a target on the real clock", units.Quote(address))
	}
	return to
}

func (b *bot) udp(c goja.FunctionCall) goja.Value {
	to, s := b.find(optionalText(c.Argument(0))), b.newSocket()
	u := udpConn{b, &b.Path.Flow}
	if to == b.Path.Target() && !b.tookOwnFlow {
		b.tookOwnFlow = true
	} else if flow, err := b.Path.OpenFlow(b.now, to); err == nil {
		u.flow = flow
	} else {
		b.abort(err)
		b.js.throw("%v", err)
	}
	u.flow.OnPacket = func(_ time.Duration, packet []byte) { s.received(bytes.Clone(packet), false) }
	s.opened()
	return s.open(u)
}

type udpConn struct {
	bot  *bot
	flow *path.Flow
}

func (u udpConn) send(data []byte, _ bool) {
	if len(data) > datagramBytesMax {
		u.bot.js.throw("a datagram holds at most %d bytes, not %d", datagramBytesMax, len(data))
	}
	u.flow.Send(u.bot.now, data)
}

func (u udpConn) close() {
	if u.flow == &u.bot.Path.Flow {
		u.flow.OnPacket = nil
	} else {
		u.flow.End()
	}
}

func (b *bot) tcp(c goja.FunctionCall) goja.Value {
	to, s := b.find(optionalText(c.Argument(0))), b.newSocket()
	s.opened()
	return s.open(b.dial(to, s))
}

// dial opens a TCP connection. What is sent on it waits for the handshake.
func (b *bot) dial(to *path.Target, above handler) conn {
	if b.game.run.InProcess {
		b.js.throw("a server inside loadbot takes no TCP from a script: play a target, or options.server")
	}
	if to == b.Path.Target() {
		to = nil
	}
	stream := &transport.LocalStream{
		OnData: func(data []byte) {
			above.received(bytes.Clone(data), false)
			b.Wake()
		},
		OnEnd: func() {
			above.closed(b.Path.Watchdog.Unanswered("connection reset"))
			b.Wake()
		},
	}
	b.Path.Streams().Attach(stream, to)
	return tcpConn{stream}
}

type tcpConn struct{ *transport.LocalStream }

func (t tcpConn) send(data []byte, _ bool) { t.Send(data) }
func (t tcpConn) close()                   { t.End() }
