package flight

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
)

const (
	// instant is how finely a tape keeps times.
	instant = 100 * time.Microsecond

	// An entry is a byte with its kind and the count of its values, then the
	// instants since the entry before, and the values, all as varints.
	kindBits = 5
	// headMax holds the byte and any difference of times.
	headMax = 1 + 7

	blockBytes = 384
	// latestBlocks are never given up for the worst moment.
	latestBlocks = 2

	// A tape keeps clipLength around the worst moment, of which leadIn comes before it.
	clipLength = 3*time.Second + lateNews
	leadIn     = 2 * time.Second
	// lateNews is how long after its time an entry may be written, so a span ends that much before a block that is lost.
	lateNews = 100 * time.Millisecond
)

// A tape keeps entries in a fixed number of blocks. When all are full, it
// writes over the oldest that is not part of the clip around the worst moment.
type tape struct {
	// tail is the last block's bytes so far, and last the time of its last entry, in instants.
	tail []byte
	last int64
	// clock is the latest time of any entry.
	clock time.Duration

	memory []byte
	// blocks are in the order that they were written.
	blocks []block
	// The clip begins at clipFrom, unless worst is 0.
	worst, clipFrom time.Duration
}

type block struct {
	// It has all entries from one time until another, unless that is the last.
	from, until time.Duration
	// offset and length place it in the tape's memory.
	offset, length uint16
	// afterGap says that the block before it is lost.
	afterGap bool
}

func newTape(memory []byte) tape {
	return tape{memory: memory, blocks: make([]block, 0, len(memory)/blockBytes)}
}

// put leaves out the last values if they are 0.
func (t *tape) put(k kind, at time.Duration, values ...int32) {
	for len(values) > 0 && values[len(values)-1] == 0 {
		values = values[:len(values)-1]
	}
	if cap(t.tail)-len(t.tail) < headMax+len(values)*binary.MaxVarintLen32 {
		t.nextBlock(at)
	}
	now := int64(at / instant)
	tail := binary.AppendVarint(append(t.tail, byte(k)|byte(len(values))<<kindBits), now-t.last)
	for _, value := range values {
		tail = binary.AppendVarint(tail, int64(value))
	}
	// Reslicing stores no pointer, and so needs no write barrier.
	t.tail = t.tail[:len(tail)]
	t.last, t.clock = now, max(t.clock, at)
}

func (t *tape) nextBlock(at time.Duration) {
	next := block{offset: uint16(len(t.blocks) * blockBytes)}
	if last := len(t.blocks) - 1; last >= 0 {
		t.blocks[last].until, t.blocks[last].length = max(at, t.clock), uint16(len(t.tail))
		next.from = t.clock.Truncate(instant) + instant
	}
	if len(t.blocks) == cap(t.blocks) {
		i := t.leastWanted()
		next.offset, t.blocks[i+1].afterGap = t.blocks[i].offset, true
		t.blocks = slices.Delete(t.blocks, i, i+1)
	}
	t.blocks = append(t.blocks, next)
	t.tail, t.last = append(t.memory[next.offset:next.offset:next.offset+blockBytes], byte(rewind), 0), 0
}

// leastWanted finds the block to write over. If the clip itself does not fit, that is its end farther from the worst moment.
func (t *tape) leastWanted() int {
	older := t.blocks[:len(t.blocks)-latestBlocks]
	outside := func(b block) bool { return t.worst == 0 || b.until < t.clipFrom || b.from > t.clipFrom+clipLength }
	if i := slices.IndexFunc(older, outside); i >= 0 {
		return i
	}
	if last := len(older) - 1; older[last].from-t.worst > t.worst-older[0].until || older[last].afterGap {
		return last
	}
	return 0
}

// keep moves the clip to a moment that has just passed. What it lacks of its lead-in, it gains at its end.
func (t *tape) keep(worst time.Duration) {
	t.worst, t.clipFrom = max(worst, 1), max(worst-leadIn, 0)
	for _, b := range t.blocks {
		if b.afterGap {
			t.clipFrom = max(t.clipFrom, b.from)
		}
	}
}

// appendTo adds the tape's entries to data.
func (t *tape) appendTo(data []byte) []byte {
	for _, b := range t.blocks {
		data = append(data, t.memory[b.offset:b.offset+b.length]...)
	}
	return append(data, t.tail...)
}

// spans gives the times before end of which the tape has every entry.
func (t *tape) spans(end time.Duration) []result.Interval {
	spans := []result.Interval{{}}
	for _, b := range t.blocks {
		if b.afterGap {
			spans = append(spans, result.Interval{From: result.Seconds(b.from)})
		}
		spans[len(spans)-1].Until = result.Seconds((b.until - lateNews).Truncate(instant))
	}
	spans[len(spans)-1].Until = result.Seconds(end)
	return slices.DeleteFunc(spans, func(s result.Interval) bool { return s.From >= s.Until })
}

// An entry is one that has been read back.
type entry struct {
	kind   kind
	at     time.Duration
	values [1<<(8-kindBits) - 1]int64
}

var errDamaged = errors.New("its tape is cut short or damaged")

// seal ends some tapes with their checksum, since most damage would leave entries that can be read.
func seal(data []byte) []byte { return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)) }

func unseal(sealed []byte) ([]byte, error) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(sealed[end:]) != crc32.ChecksumIEEE(sealed[:end]) {
		return nil, errDamaged
	}
	return sealed[:end], nil
}

// readTape visits the entries of one or more tapes, in the order that they were written.
func readTape(data []byte, visit func(entry) error) error {
	var now int64
	for len(data) > 0 {
		e, count := entry{kind: kind(data[0] % (1 << kindBits))}, int(data[0]>>kindBits)
		data = data[1:]
		var numbers [1 + len(e.values)]int64
		for i := range 1 + count {
			n, size := binary.Varint(data)
			if size <= 0 || i > 0 && (n < math.MinInt32 || n > math.MaxInt32) {
				return errDamaged
			}
			numbers[i], data = n, data[size:]
		}
		if e.kind == rewind {
			now = 0
			continue
		}
		now += numbers[0]
		e.at = time.Duration(now) * instant
		copy(e.values[:], numbers[1:])
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}
