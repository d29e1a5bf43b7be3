package snapshot

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
)

// None is the tick of no snapshot: the base of a full one, and what a client
// acknowledges to be sent a full one.
const None = -1

const (
	partSize = 900
	maxParts = 64
	// maxKept is as many as a server keeps: three seconds of ticks.
	maxKept = 150
	// reorderTicks is how far a server's base may move backwards, when
	// acknowledgements overtake each other.
	reorderTicks = 25
	// maxFailures in a row suggest that the base itself is bad.
	maxFailures = 3
)

// Why a snapshot was rejected. The texts are counted as causes.
var (
	ErrMalformed = errors.New("malformed")
	ErrNoBase    = errors.New("no_base")
	ErrChecksum  = errors.New("checksum")
)

// A Part is one message of a snapshot, and often all of it.
type Part struct {
	Tick, Base   int32
	Index, Count int32
	// Checksum is missing when nothing has changed and Data is empty.
	Checksum int32
	Data     []byte
}

// ReadPart reads the fields of a Snap, SnapSingle or SnapEmpty message.
func ReadPart(kind wire.Kind, r *wire.Reader) (Part, error) {
	p := Part{Tick: r.Int(), Count: 1}
	p.Base = p.Tick - r.Int()
	if kind == wire.Snap {
		p.Count, p.Index = r.Int(), r.Int()
	}
	if kind != wire.SnapEmpty {
		p.Checksum, p.Data = r.Int(), r.Data()
	}
	last := p.Index == p.Count-1
	if !r.OK() || p.Base < None || p.Tick <= p.Base || p.Index < 0 || p.Index >= p.Count || p.Count > maxParts ||
		len(p.Data) > partSize || !last && len(p.Data) != partSize {
		return Part{}, ErrMalformed
	}
	return p, nil
}

// A Decoder joins parts, and keeps the snapshots that later ones may be based
// on. The zero value is ready.
type Decoder struct {
	// kept is in order of tick; spare has the memory of those that were dropped.
	kept, spare []*Snapshot
	failures    int
	removed     []key

	// The snapshot being joined: bit i of received is set once part i is in joined.
	joining  Part
	received uint64
	joined   []byte
}

// Acknowledged is the tick that the server should base its next delta on.
func (d *Decoder) Acknowledged() int32 {
	if len(d.kept) == 0 || d.failures >= maxFailures {
		return None
	}
	return d.kept[len(d.kept)-1].Tick
}

// Add takes a part from ReadPart. If that completes a snapshot newer than any
// before, it returns the snapshot, which is valid until the next call.
func (d *Decoder) Add(p Part) (*Snapshot, error) {
	if len(d.kept) > 0 && p.Tick <= d.kept[len(d.kept)-1].Tick {
		return nil, nil
	}
	if p.Count > 1 && !d.join(&p) {
		return nil, nil
	}
	if len(d.spare) == 0 {
		d.spare = append(d.spare, new(Snapshot))
	}
	next := d.spare[len(d.spare)-1]
	if err := d.decode(next, p); err != nil {
		d.failures++
		return nil, err
	}
	d.failures = 0
	d.spare = d.spare[:len(d.spare)-1]
	for len(d.kept) == maxKept || len(d.kept) > 0 && d.kept[0].Tick < p.Base-reorderTicks {
		d.spare = append(d.spare, d.kept[0])
		d.kept = slices.Delete(d.kept, 0, 1)
	}
	d.kept = append(d.kept, next)
	return next, nil
}

// join stores a part, and once it has them all, gives p the whole data.
// Like the game's own client, it abandons a snapshot when a newer one begins.
func (d *Decoder) join(p *Part) bool {
	if p.Tick > d.joining.Tick {
		d.joining, d.received = Part{Tick: p.Tick, Count: p.Count}, 0
		size := int(p.Count) * partSize
		d.joined = slices.Grow(d.joined[:0], size)[:size]
	}
	if p.Tick != d.joining.Tick || p.Count != d.joining.Count || d.received&(1<<p.Index) != 0 {
		return false
	}
	d.received |= 1 << p.Index
	start := int(p.Index) * partSize
	copy(d.joined[start:], p.Data)
	if p.Index == p.Count-1 {
		d.joined = d.joined[:start+len(p.Data)]
	}
	p.Data = d.joined
	return bits.OnesCount64(d.received) == int(p.Count)
}

var empty Snapshot

func (d *Decoder) decode(into *Snapshot, p Part) error {
	base := &empty
	if p.Base != None {
		at := slices.IndexFunc(d.kept, func(s *Snapshot) bool { return s.Tick == p.Base })
		if at < 0 {
			return ErrNoBase
		}
		base = d.kept[at]
	}
	into.Tick = p.Tick
	if len(p.Data) == 0 {
		into.inherit(base, nil)
		return nil
	}

	delta := wire.NewReader(p.Data)
	removals, updates, _ := delta.Int(), delta.Int(), delta.Int()
	if uint32(removals) > maxItems || uint32(updates) > maxItems {
		return ErrMalformed
	}
	d.removed = d.removed[:0]
	for range removals {
		d.removed = append(d.removed, key(delta.Int()))
	}
	slices.Sort(d.removed)
	into.inherit(base, d.removed)
	for range updates {
		if !into.update(&delta) {
			return ErrMalformed
		}
	}
	switch {
	case !delta.OK() || delta.Len() > 0:
		return ErrMalformed
	case into.checksum() != p.Checksum:
		return ErrChecksum
	}
	return nil
}
