package wire

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
)

const (
	magic = 'L' | 'B'<<8 | 'A'<<16 | 'R'<<24
	// helloPaddingWords makes a Hello as large as any answer to it, so that
	// the server is of no use for amplifying a flood.
	helloPaddingWords = 4
)

// Hello asks for a challenge. Its layout is the same in every version.
type Hello struct {
	Version uint16
	// Nonce is the client's name for this attempt to join.
	Nonce uint32
}

func (h *Hello) code(c *coder) {
	c.require(c.bits(magic, 32) == magic)
	h.Version, h.Nonce = uint16(c.bits(uint32(h.Version), 16)), c.bits(h.Nonce, 32)
	for range helloPaddingWords {
		c.bits(0, 32)
	}
}

// A Cookie is the body of a challenge, and of the connect that echoes it. It
// proves that the client can receive at its address.
type Cookie struct {
	Nonce uint32
	// Issued and Proof mean something only to the server.
	Issued time.Duration
	Proof  uint64
}

func (k *Cookie) code(c *coder) {
	k.Nonce, k.Issued, k.Proof = c.bits(k.Nonce, 32), time.Duration(c.wide(uint64(k.Issued))), c.wide(k.Proof)
}

// Reason is why a server refuses or drops a client.
type Reason uint8

// The reasons. A client that leaves gives NoReason.
const (
	NoReason Reason = iota
	WrongVersion
	Full
	Silent
	ShuttingDown
)

// A Refusal turns a client away. Its layout is the same in every version.
type Refusal struct {
	Nonce  uint32
	Reason Reason
	// Version is the server's.
	Version uint16
}

func (r *Refusal) code(c *coder) {
	r.Nonce, r.Reason, r.Version = c.bits(r.Nonce, 32), Reason(c.bits(uint32(r.Reason), 8)), uint16(c.bits(uint32(r.Version), 16))
}

// Welcome gives a client its seat, and the rules.
type Welcome struct {
	Nonce uint32
	// Token marks every later datagram of the connection.
	Token uint32
	Seat  int
	// Tick is the last tick before the player's first.
	Tick        int64
	Settings    game.Settings
	Extrapolate bool
}

// tickMax keeps a tick's time within a time.Duration.
const tickMax = 1 << 32

func (w *Welcome) code(c *coder) {
	s := &w.Settings
	w.Nonce, w.Token = c.bits(w.Nonce, 32), c.bits(w.Token, 32)
	w.Tick = int64(c.wide(uint64(w.Tick)))
	s.Tick, s.MaxRewind = time.Duration(c.bits(uint32(s.Tick), 32)), time.Duration(c.wide(uint64(s.MaxRewind)))
	w.Seat, s.Seats = int(c.bits(uint32(w.Seat), 8)), int(c.bits(uint32(s.Seats), 8))
	s.Map = game.MapID(c.bits(uint32(s.Map), 8))
	s.Damage, w.Extrapolate = c.flag(s.Damage), c.flag(w.Extrapolate)
	c.require(w.Tick > game.RewindTicksMax && s.Tick >= time.Millisecond && s.Tick <= time.Second)
	c.require(w.Tick/tickMax < int64(time.Second/max(s.Tick, 1)))
	c.require(s.MaxRewind >= 0 && s.MaxRewind <= game.RewindTicksMax*s.Tick)
	c.require(w.Seat < s.Seats && s.Seats <= game.SeatsMax && int(s.Map) < len(game.MapNames))
}

// GoodbyeCopies is how often either side sends a goodbye at once, so that the
// other is unlikely to be left waiting.
const GoodbyeCopies = 3

// A Parting is the body of a goodbye from either side, and of the farewell
// with which the server answers a client's.
type Parting struct {
	Nonce, Token uint32
	Reason       Reason
}

func (p *Parting) code(c *coder) {
	p.Nonce, p.Token, p.Reason = c.bits(p.Nonce, 32), c.bits(p.Token, 32), Reason(c.bits(uint32(p.Reason), 8))
}

// A Message is a datagram of the handshake or of parting.
type Message interface{ code(*coder) }

// messageMax is more bytes than any message takes.
const messageMax = 120

// Write encodes a message, in buffer's storage if it fits.
func Write(buffer []byte, kind Kind, message Message) []byte {
	c := writer(buffer, messageMax, kind)
	message.code(&c)
	return c.seal()
}

// Read decodes a message, and reports whether it was well formed.
func Read(body Body, message Message) bool {
	c := reader(body)
	message.code(&c)
	return !c.failed()
}
