package wire

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
)

// WindowMax is the most inputs in a datagram.
const WindowMax = 4096

// SilentTicksMax is the longest silence that either end sits out. After more,
// the 16 bits of a client's next input could no longer tell it from an old one.
const SilentTicksMax = 24_000

// LongestSilence cuts a time-out down to SilentTicksMax.
func LongestSilence(timeout, tick time.Duration) time.Duration {
	return min(timeout, SilentTicksMax*tick)
}

// A Stamp is a client's time in microseconds, which wraps around.
type Stamp uint32

// StampOf converts a time, or a span of time, to a stamp.
func StampOf(t time.Duration) Stamp { return Stamp(t / time.Microsecond) }

// Since returns the time from an earlier stamp to s.
func (s Stamp) Since(earlier Stamp) time.Duration {
	return time.Duration(int32(s-earlier)) * time.Microsecond
}

// InputsHeader describes a window of a client's inputs.
type InputsHeader struct {
	Token uint32
	// Epoch counts the client's starts, from 1: its first, and each resync.
	Epoch uint8
	// Newest numbers the newest input, and Count is how many there are.
	Newest int64
	Count  int
	Stamp  Stamp
	// Ack is the tick of the newest snapshot that the client has applied.
	Ack int64
	// Starting is set until a snapshot has shown the epoch, and Start is only
	// sent while it is.
	Starting bool
	Start    Start
}

// Start tells the server how to begin an epoch.
type Start struct {
	// First numbers the epoch's first input.
	First int64
	// Hold is how many ticks the newest input is to wait before it runs.
	Hold uint16
}

func (h *InputsHeader) code(c *coder) {
	h.Token, h.Epoch = c.bits(h.Token, 32), uint8(c.bits(uint32(h.Epoch), 8))
	h.Newest, h.Ack, h.Stamp = c.serial(h.Newest), c.serial(h.Ack), Stamp(c.bits(uint32(h.Stamp), 32))
	h.Count = int(c.number(uint32(h.Count)))
	c.require(h.Count >= 1 && h.Count <= WindowMax)
	if h.Starting = c.flag(h.Starting); h.Starting {
		h.Start.First = h.Newest - int64(c.count(uint16(h.Newest-h.Start.First)))
		h.Start.Hold = c.count(h.Start.Hold)
	}
}

// An input is coded as its changes from the one before it. Each is written many
// times and read once, so the two directions have a function each.
const (
	keysBits  = 8 + 3 + uint(game.ButtonCount)
	claimBits = game.SeenBits + 8
	// These bound the room that a datagram needs. A turn takes at most 20 bits for each angle.
	headerBytesMax, inputBytesMax = 32, int(3+keysBits+2*20+claimBits+7) / 8
)

func (c *coder) writeInput(in, previous *game.Input) {
	// The flags are, from the lowest bit: something has changed; the keys have.
	switch {
	case in.Keys != previous.Keys:
		keys := uint64(in.Heading) | uint64(in.Throttle%8)<<8 | uint64(in.Buttons%(1<<game.ButtonCount))<<11
		c.write(0b11|keys<<2, 2+keysBits)
	case in.Aim != previous.Aim || in.Claim.Made:
		c.write(0b01, 2)
	default:
		c.write(0b0, 1)
		return
	}
	yaw, yawWidth := pack(zigzag(int32(int16(in.Yaw - previous.Yaw))))
	pitch, pitchWidth := pack(zigzag(int32(int16(in.Pitch - previous.Pitch))))
	aim, width := yaw|pitch<<(yawWidth%64), yawWidth+pitchWidth
	if in.Claim.Made {
		c.write(aim, width)
		c.write(1|uint64(in.Claim.Seen%(1<<game.SeenBits))<<1|uint64(in.Claim.Target)<<(1+game.SeenBits), 1+claimBits)
	} else {
		c.write(aim, width+1)
	}
}

func (c *coder) readInput(in, previous *game.Input) {
	in.Keys, in.Aim = previous.Keys, previous.Aim
	if c.take(1) == 0 {
		return
	}
	if c.take(1) != 0 {
		keys := c.take(keysBits)
		in.Keys = game.Keys{Heading: uint8(keys), Throttle: uint8(keys >> 8 % 8), Buttons: game.Buttons(keys >> 11)}
	}
	var turn [2]int32
	c.differences(turn[:])
	in.Aim = game.Aim{Yaw: previous.Yaw + game.Angle(turn[0]), Pitch: previous.Pitch + game.Angle(turn[1])}
	if c.take(1) != 0 {
		claim := c.take(claimBits)
		in.Claim = game.Claim{Made: true, Seen: claim % (1 << game.SeenBits), Target: game.Entity(claim >> game.SeenBits)}
	}
}

// WriteInputs encodes inputs, which are newest first, in buffer's storage. It
// leaves out the oldest if they do not fit, and sets header.Count.
func WriteInputs(buffer []byte, header *InputsHeader, inputs []game.Input) []byte {
	inputs = inputs[:min(len(inputs), WindowMax)]
	header.Count = len(inputs)
	c := writer(buffer, min(headerBytesMax+len(inputs)*inputBytesMax, DatagramMax), KindInputs)
	header.code(&c)
	previous := &game.Input{}
	for i := range inputs {
		c.writeInput(&inputs[i], previous)
		if c.written() > bodyBitsMax {
			return WriteInputs(c.bytes, header, inputs[:i])
		}
		previous = &inputs[i]
	}
	return c.seal()
}

// An InputsReader decodes a datagram of inputs in two parts, so that the
// server can skip the inputs that it already has.
type InputsReader struct {
	InputsHeader
	coder coder
}

// ReadHeader starts on a datagram. It takes Newest and Ack to be the counts
// nearest to the given ones.
func (r *InputsReader) ReadHeader(body Body, nearSeq, nearTick int64) bool {
	r.InputsHeader, r.coder = InputsHeader{Newest: nearSeq, Ack: nearTick}, reader(body)
	r.code(&r.coder)
	return !r.coder.failed()
}

// ReadInputs decodes the inputs from Newest down to oldest, as far as the
// datagram has them, in buffer's storage.
func (r *InputsReader) ReadInputs(buffer []game.Input, oldest int64) ([]game.Input, bool) {
	inputs, previous := buffer[:0], &game.Input{}
	for i := range min(int64(r.Count), r.Newest-oldest+1) {
		inputs = append(inputs, game.Input{})
		r.coder.readInput(&inputs[i], previous)
		if r.coder.failed() {
			return inputs[:0], false
		}
		previous = &inputs[i]
	}
	return inputs, true
}
