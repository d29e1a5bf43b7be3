// Package session is the client's end of a Teeworlds 0.7 connection: the token
// handshake, vital messages and their resends, keep-alives and the goodbye.
// It does no I/O and reads no clock.
package session

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
)

const (
	minRetry  = 200 * time.Millisecond
	keepAlive = 500 * time.Millisecond
	// requestSize pads the handshake's requests. A server ignores short ones,
	// so that it cannot be used to amplify an attack.
	requestSize = 1 + 512
	// maxUnacknowledged is ample: a client says one vital thing at a time.
	maxUnacknowledged = 8
	// maxEarly is more chunks than a server sends of a map at once.
	maxEarly = 32
)

// Why a datagram was ignored. The texts are counted as causes.
var (
	ErrMalformed  = errors.New("malformed")
	ErrWrongToken = errors.New("wrong token")
)

// State is how far the connection has come.
type State uint8

// The states, in order.
const (
	AwaitingToken State = iota
	AwaitingAccept
	Online
	// Closed means that the server has ended the connection, or refused it.
	Closed
)

// Config is what a session needs.
type Config struct {
	Token wire.Token
	// Start is when the first packet is due.
	Start time.Duration
	// Send sends a datagram, and Deliver takes a message from the server.
	// Neither may keep its argument.
	Send    func(datagram []byte)
	Deliver func(now time.Duration, message []byte)
}

// A Session is one connection.
type Session struct {
	// Expecting is set while the server owes vital messages. It would take a second to repeat a lost one unasked.
	Expecting bool

	config Config
	state  State
	peer   wire.Token
	reason string
	rtt    time.Duration

	sentAt time.Duration
	// retryAt is when the handshake's request, or else unacknowledged, is resent.
	retryAt time.Duration
	// unacknowledged is in order, and ends with sequence unless it is empty.
	unacknowledged []wire.Chunk
	sequence       wire.Sequence
	// ack is the last vital chunk received in order; missing is set from
	// seeing a later one until the next packet has asked for a resend.
	ack     wire.Sequence
	missing bool
	// early holds vital chunks that overtook another, so that a link that reorders needs no resends.
	early []wire.Chunk

	payload, datagram []byte
	room              [wire.MaxPayload]byte
}

// New returns a session that starts its handshake at config.Start.
func New(config Config) *Session {
	if config.Token == wire.NoToken {
		config.Token--
	}
	return &Session{config: config, peer: wire.NoToken, retryAt: config.Start}
}

// State tells how far the connection has come.
func (s *Session) State() State { return s.state }

// Reason is what the server said when it closed the connection.
func (s *Session) Reason() string { return s.reason }

// RTT is the round trip that the handshake took: a rough first guess.
func (s *Session) RTT() time.Duration { return s.rtt }

// Deadline is when Advance should next be called.
func (s *Session) Deadline() time.Duration {
	switch {
	case s.state != Online || len(s.unacknowledged) > 0:
		return s.retryAt
	case s.awaits():
		return s.sentAt + max(minRetry, 2*s.rtt)
	}
	return s.sentAt + keepAlive
}

// awaits reports whether a vital chunk is known to be on its way, so that silence means its loss.
func (s *Session) awaits() bool { return s.Expecting || len(s.early) > 0 }

// Advance repeats what has gone unanswered, or keeps a quiet connection alive.
func (s *Session) Advance(now time.Duration) {
	switch {
	case now < s.Deadline() || s.state == Closed:
	case s.state != Online:
		s.request(now)
	case len(s.unacknowledged) > 0:
		// It may be the reply that was lost, so ask for that too.
		s.missing = true
		s.resend(now)
	default:
		s.sendControl(now, wire.ControlKeepAlive)
	}
}

// Send sends a message once, and returns the size of its datagram.
func (s *Session) Send(now time.Duration, message []byte) int {
	s.sendChunk(now, wire.Chunk{Message: message})
	return len(s.datagram)
}

// SendVital sends a message until it is acknowledged. A server that asks for
// more while acknowledging nothing gets no answer.
func (s *Session) SendVital(now time.Duration, message []byte) {
	if len(s.unacknowledged) == maxUnacknowledged {
		return
	}
	s.sequence = s.sequence.Next()
	chunk := wire.Chunk{Vital: true, Sequence: s.sequence, Message: bytes.Clone(message)}
	s.unacknowledged = append(s.unacknowledged, chunk)
	s.sendChunk(now, chunk)
	s.retryLater(now)
}

// SayGoodbye asks the server to free the seat. Nothing acknowledges that, so
// it may be said again.
func (s *Session) SayGoodbye(now time.Duration) {
	if s.state != AwaitingToken {
		s.sendControl(now, wire.ControlClose)
	}
}

// Receive takes a datagram and delivers the messages in it.
func (s *Session) Receive(now time.Duration, datagram []byte) error {
	packet, ok := wire.ParsePacket(datagram, &s.room)
	switch {
	case !ok:
		return ErrMalformed
	case packet.Token != s.config.Token:
		return ErrWrongToken
	case s.state == Closed:
		return nil
	case packet.Control && packet.Payload[0] == wire.ControlClose:
		reason, _, _ := bytes.Cut(packet.Payload[1:], []byte{0})
		s.state, s.reason = Closed, string(reason)
		return nil
	case packet.Control && packet.Payload[0] == wire.ControlToken:
		return s.takeToken(now, packet.Payload[1:])
	case s.state == AwaitingToken:
		return nil
	case s.state == AwaitingAccept:
		// Anything else shows that we are in, even if the acceptance was lost.
		s.state = Online
		s.sendControl(now, wire.ControlAccept)
	}
	if !packet.Ack.After(s.sequence) {
		s.unacknowledged = slices.DeleteFunc(s.unacknowledged, func(c wire.Chunk) bool { return !c.Sequence.After(packet.Ack) })
	}
	if packet.Resend {
		s.resend(now)
	}
	if packet.Control {
		return nil
	}
	return s.deliver(now, packet)
}

func (s *Session) takeToken(now time.Duration, token []byte) error {
	if len(token) < 4 {
		return ErrMalformed
	}
	if s.state == AwaitingToken {
		s.state, s.peer, s.rtt = AwaitingAccept, wire.Token(binary.BigEndian.Uint32(token)), now-s.sentAt
		s.request(now)
	}
	return nil
}

func (s *Session) deliver(now time.Duration, packet wire.Packet) error {
	rest := packet.Payload
	for range packet.Chunks {
		chunk, after, ok := wire.CutChunk(rest)
		if !ok {
			return ErrMalformed
		}
		rest = after
		if chunk.Vital {
			s.deliverVital(now, chunk)
		} else {
			s.config.Deliver(now, chunk.Message)
		}
	}
	return nil
}

func (s *Session) deliverVital(now time.Duration, chunk wire.Chunk) {
	holds := func(sequence wire.Sequence) int {
		return slices.IndexFunc(s.early, func(c wire.Chunk) bool { return c.Sequence == sequence })
	}
	if chunk.Sequence != s.ack.Next() {
		s.missing = s.missing || chunk.Sequence.After(s.ack)
		if chunk.Sequence.After(s.ack) && len(s.early) < maxEarly && holds(chunk.Sequence) < 0 {
			chunk.Message = bytes.Clone(chunk.Message)
			s.early = append(s.early, chunk)
		}
		return
	}
	s.ack = chunk.Sequence
	s.early = slices.DeleteFunc(s.early, func(c wire.Chunk) bool { return c.Sequence == s.ack })
	s.missing = len(s.early) > 0
	s.config.Deliver(now, chunk.Message)
	if next := holds(s.ack.Next()); next >= 0 {
		s.deliverVital(now, s.early[next])
	}
}

// request asks for the server's token or, once that is known, to connect.
func (s *Session) request(now time.Duration) {
	request := make([]byte, requestSize)
	request[0] = wire.ControlToken
	if s.state == AwaitingAccept {
		request[0] = wire.ControlConnect
	}
	binary.BigEndian.PutUint32(request[1:], uint32(s.config.Token))
	s.send(now, wire.Packet{Control: true, Payload: request})
	s.retryLater(now)
}

func (s *Session) resend(now time.Duration) {
	for _, chunk := range s.unacknowledged {
		chunk.Resent = true
		s.sendChunk(now, chunk)
	}
	s.retryLater(now)
}

func (s *Session) retryLater(now time.Duration) { s.retryAt = now + max(minRetry, 2*s.rtt) }

func (s *Session) sendControl(now time.Duration, control byte) {
	s.payload = append(s.payload[:0], control)
	s.send(now, wire.Packet{Control: true, Resend: s.awaits(), Payload: s.payload})
}

func (s *Session) sendChunk(now time.Duration, chunk wire.Chunk) {
	s.payload = chunk.Append(s.payload[:0])
	s.send(now, wire.Packet{Resend: s.missing, Chunks: 1, Payload: s.payload})
	s.missing = false
}

func (s *Session) send(now time.Duration, packet wire.Packet) {
	packet.Token, packet.Ack = s.peer, s.ack
	s.datagram = packet.Append(s.datagram[:0])
	s.sentAt = now
	s.config.Send(s.datagram)
}
