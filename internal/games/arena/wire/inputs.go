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

// input codes an input as its changes from the one coded before it.
func (c *coder) input(in, previous *game.Input) {
	if !c.flag(in.Keys != previous.Keys || in.Aim != previous.Aim || in.Claim.Made) {
		in.Keys, in.Aim = previous.Keys, previous.Aim
		return
	}
	if c.flag(in.Keys != previous.Keys) {
		in.Heading, in.Throttle = uint8(c.bits(uint32(in.Heading), 8)), uint8(c.bits(uint32(in.Throttle), 3))
		in.Buttons = game.Buttons(c.bits(uint32(in.Buttons), uint(game.ButtonCount)))
	} else {
		in.Keys = previous.Keys
	}
	in.Aim = c.aim(in.Aim, previous.Aim)
	if claim := &in.Claim; c.flag(claim.Made) {
		*claim = game.Claim{Made: true, Seen: c.bits(claim.Seen, game.SeenBits), Target: game.Entity(c.bits(uint32(claim.Target), 8))}
	}
}

// writeAimOnly is input in one write, for the commonest kind: only the aim has moved.
func (c *coder) writeAimOnly(aim, previous game.Aim) {
	const changedButNotKeys, flagsBefore, flagsAfter = 0b01, 2, 1
	yaw, yawWidth := pack(zigzag(int32(int16(aim.Yaw - previous.Yaw))))
	pitch, pitchWidth := pack(zigzag(int32(int16(aim.Pitch - previous.Pitch))))
	c.write(changedButNotKeys|(yaw|pitch<<(yawWidth%64))<<flagsBefore, flagsBefore+yawWidth+pitchWidth+flagsAfter)
}

// WriteInputs encodes inputs, which are newest first, in buffer's storage. It
// leaves out the oldest if they do not fit, and sets header.Count.
func WriteInputs(buffer []byte, header *InputsHeader, inputs []game.Input) []byte {
	inputs = inputs[:min(len(inputs), WindowMax)]
	header.Count = len(inputs)
	c := writer(buffer, KindInputs)
	header.code(&c)
	previous := &game.Input{}
	for i := range inputs {
		if in := &inputs[i]; in.Keys == previous.Keys && in.Aim != previous.Aim && !in.Claim.Made {
			c.writeAimOnly(in.Aim, previous.Aim)
		} else {
			c.input(in, previous)
		}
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
		if r.coder.input(&inputs[i], previous); r.coder.failed() {
			return inputs[:0], false
		}
		previous = &inputs[i]
	}
	return inputs, true
}
