package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// cookieLife bounds how long an overheard connect can be replayed.
const cookieLife = 20 * time.Second

// A gate answers addresses that have no seat. It remembers nothing about them:
// cookies and tokens derive from the secret. No answer is larger than its request.
type gate struct {
	send     func(to netip.AddrPort, packet []byte)
	recorder metric.Recorder
	mac      hash.Hash
	scratch  []byte
}

func newGate(config driver.GateConfig) *gate {
	return &gate{
		send: config.Send, recorder: config.Recorder,
		mac: hmac.New(sha256.New, config.Secret[:]), scratch: make([]byte, 0, 2*sha256.Size),
	}
}

func (g *gate) Admit(now time.Duration, from netip.AddrPort, packet []byte, room bool) bool {
	kind, body, flaw := wire.Open(packet)
	switch {
	case flaw != wire.Sound:
	case kind == wire.KindHello:
		flaw = g.challenge(now, from, body)
	case kind == wire.KindGoodbye:
		_, flaw = g.answerGoodbye(from, body)
	case kind == wire.KindConnect:
		var cookie wire.Cookie
		if cookie, flaw = g.verify(now, from, body); flaw == wire.Sound {
			if !room {
				g.refuse(from, cookie.Nonce, wire.Full)
			}
			return room
		}
	default:
		flaw = wire.Unexpected
	}
	g.reject(now, flaw)
	return false
}

// reject counts a datagram that was ignored, unless it is sound.
func (g *gate) reject(now time.Duration, flaw wire.Flaw) {
	if flaw != wire.Sound {
		g.recorder.CountCause(metric.PacketsRejected, now, string(flaw), 1)
	}
}

func (g *gate) challenge(now time.Duration, from netip.AddrPort, body wire.Body) wire.Flaw {
	var hello wire.Hello
	switch {
	case !wire.Read(body, &hello):
		return wire.Malformed
	case hello.Version != wire.Version:
		g.refuse(from, hello.Nonce, wire.WrongVersion)
	default:
		g.reply(from, wire.KindChallenge, &wire.Cookie{Nonce: hello.Nonce, Issued: now, Proof: g.sign(from, hello.Nonce, now)})
	}
	return wire.Sound
}

// verify checks that a connect echoes a recent challenge to the same address.
func (g *gate) verify(now time.Duration, from netip.AddrPort, body wire.Body) (wire.Cookie, wire.Flaw) {
	var cookie wire.Cookie
	switch {
	case !wire.Read(body, &cookie):
		return cookie, wire.Malformed
	case cookie.Issued < 0 || now-cookie.Issued > cookieLife || cookie.Proof != g.sign(from, cookie.Nonce, cookie.Issued):
		return cookie, wire.BadCookie
	}
	return cookie, wire.Sound
}

// answerGoodbye also answers one that is repeated after the seat has gone.
func (g *gate) answerGoodbye(from netip.AddrPort, body wire.Body) (wire.Parting, wire.Flaw) {
	var goodbye wire.Parting
	switch {
	case !wire.Read(body, &goodbye):
		return goodbye, wire.Malformed
	case goodbye.Token != g.token(from, goodbye.Nonce):
		return goodbye, wire.BadToken
	}
	g.reply(from, wire.KindFarewell, &goodbye)
	return goodbye, wire.Sound
}

func (g *gate) refuse(to netip.AddrPort, nonce uint32, reason wire.Reason) {
	g.reply(to, wire.KindRefusal, &wire.Refusal{Nonce: nonce, Reason: reason, Version: wire.Version})
}

func (g *gate) reply(to netip.AddrPort, kind wire.Kind, message wire.Message) {
	g.send(to, wire.Write(g.scratch, kind, message))
}

// token is signed for a time at which no cookie is issued, so no challenge reveals it.
func (g *gate) token(client netip.AddrPort, nonce uint32) uint32 {
	return uint32(g.sign(client, nonce, -1))
}

func (g *gate) sign(client netip.AddrPort, nonce uint32, issued time.Duration) uint64 {
	address := client.Addr().As16()
	message := append(g.scratch[:0], address[:]...)
	message = binary.LittleEndian.AppendUint16(message, client.Port())
	message = binary.LittleEndian.AppendUint32(message, nonce)
	message = binary.LittleEndian.AppendUint64(message, uint64(issued))
	g.mac.Reset()
	g.mac.Write(message)
	return binary.LittleEndian.Uint64(g.mac.Sum(g.scratch[:0]))
}
