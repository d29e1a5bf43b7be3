package snapshot

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
)

// A scene is the plain form of a snapshot.
type scene map[key][]int32

// sizedType is unknown to 0.7.0, so its items carry their size.
const sizedType Type = 0x7fff

func keyOf(t Type, id int) key { return key(t)<<16 | key(id) }

func sceneOf(s *Snapshot) scene {
	got := scene{}
	for _, t := range []Type{Character, Damage, sizedType} {
		for id, fields := range s.Items(t) {
			got[keyOf(t, id)] = fields
		}
	}
	return got
}

// evolve adds, changes and removes some items.
func (s scene) evolve(random *rand.Rand) scene {
	next := maps.Clone(s)
	for range random.IntN(40) {
		t := []Type{Character, Damage, sizedType}[random.IntN(3)]
		k := keyOf(t, random.IntN(20))
		next[k] = make([]int32, map[Type]int{Character: 22, Damage: 7, sizedType: 3}[t])
		for i := range next[k] {
			next[k][i] = int32(random.Uint32()) >> random.IntN(32)
		}
		if random.IntN(4) == 0 {
			delete(next, k)
		}
	}
	return next
}

// parts encodes s as a server would.
func (s scene) parts(tick int32, base scene, baseTick int32) (parts []Part) {
	var removed []int32
	var updates []byte
	var updated, checksum int32
	for k := range base {
		if s[k] == nil {
			removed = append(removed, int32(k))
		}
	}
	for k, fields := range s {
		difference := slices.Clone(fields)
		for i, field := range fields {
			checksum += field
			if base[k] != nil {
				difference[i] -= base[k][i]
			}
		}
		if !slices.Equal(fields, base[k]) {
			updated++
			updates = wire.AppendInts(updates, int32(k>>16), int32(k&0xffff))
			if Type(k>>16) == sizedType {
				updates = wire.AppendInts(updates, int32(len(fields)))
			}
			updates = wire.AppendInts(updates, difference...)
		}
	}
	if len(removed) == 0 && updated == 0 {
		return []Part{{Tick: tick, Base: baseTick, Count: 1}}
	}
	data := append(wire.AppendInts(wire.AppendInts(nil, int32(len(removed)), updated, 0), removed...), updates...)
	count := int32(len(data)+partSize-1) / partSize
	for piece := range slices.Chunk(data, partSize) {
		parts = append(parts, Part{Tick: tick, Base: baseTick, Index: int32(len(parts)), Count: count, Checksum: checksum, Data: piece})
	}
	return parts
}

func TestDecoderFollowsAServerThroughLossAndDisorder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var d Decoder
	sent, current := map[int32]scene{}, scene{}
	acks := []int32{None, None, None, None}
	var decoded, inSeveralParts int
	for tick := int32(1); tick <= 600; tick++ {
		current = current.evolve(random)
		base := acks[len(acks)-1-random.IntN(4)] // acknowledgements overtake each other
		sent[tick] = current
		parts := current.parts(tick, sent[base], base)
		parts = append(parts, parts[0])
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })

		var arrived, completions int32
		for _, part := range parts {
			if random.IntN(10) == 0 {
				continue
			}
			arrived |= 1 << part.Index
			s, err := d.Add(part)
			if err != nil {
				t.Fatalf("tick %d on base %d: %v", tick, base, err)
			}
			if s == nil {
				continue
			}
			if got := sceneOf(s); s.Tick != tick || !maps.EqualFunc(got, current, slices.Equal) {
				t.Fatalf("tick %d is\n%v, want\n%v", tick, got, current)
			}
			completions++
			decoded++
			inSeveralParts += min(int(part.Count)-1, 1)
		}
		if whole := arrived == 1<<parts[0].Count-1; completions > 1 || whole != (completions == 1) {
			t.Fatalf("tick %d was completed %d times by parts %b of %d", tick, completions, arrived, parts[0].Count)
		}
		acks = append(acks, d.Acknowledged())
	}
	if decoded < 300 || inSeveralParts < 100 || len(d.kept) > 2*reorderTicks {
		t.Errorf("decoded %d, %d of them in several parts, and keeps %d", decoded, inSeveralParts, len(d.kept))
	}
}

var oneItem = scene{keyOf(sizedType, 1): {1, 2, 3}}

func decoderAt(tb testing.TB, tick int32) *Decoder {
	tb.Helper()
	d := new(Decoder)
	if _, err := d.Add(oneItem.parts(tick, nil, None)[0]); err != nil {
		tb.Fatal(err)
	}
	return d
}

func TestBadSnapshotsAreNotAcknowledged(t *testing.T) {
	delta := func(ints ...int32) Part {
		return Part{Tick: 12, Base: 10, Count: 1, Checksum: 6, Data: wire.AppendInts(nil, ints...)}
	}
	const sized = int32(sizedType)
	for name, c := range map[string]struct {
		part Part
		want error
	}{
		"wrong sum":        {delta(0, 1, 0, sized, 1, 3, 0, 0, 1), ErrChecksum},
		"unknown base":     {Part{Tick: 12, Base: 8, Count: 1}, ErrNoBase},
		"cut short":        {delta(0, 1, 0, sized, 1, 3, 0, 0), ErrMalformed},
		"left-over bytes":  {delta(0, 0, 0, 0), ErrMalformed},
		"changed size":     {delta(0, 1, 0, sized, 1, 2, 0, 0), ErrMalformed},
		"huge item":        {delta(0, 1, 0, sized, 2, 1<<30), ErrMalformed},
		"negative size":    {delta(0, 1, 0, sized, 2, -1), ErrMalformed},
		"negative type":    {delta(0, 1, 0, -1, 2, 0), ErrMalformed},
		"endless removals": {delta(1<<30, 0, 0), ErrMalformed},
	} {
		d := decoderAt(t, 10)
		if s, err := d.Add(c.part); s != nil || !errors.Is(err, c.want) || d.Acknowledged() != 10 {
			t.Errorf("%s: gave %v, %v and acknowledges %d; want %v", name, s, err, d.Acknowledged(), c.want)
		}
	}
}

func TestRepeatedFailuresAskForAFullSnapshot(t *testing.T) {
	d := decoderAt(t, 10)
	for i := range int32(maxFailures) {
		_, _ = d.Add(Part{Tick: 11 + i, Base: 9, Count: 1})
	}
	if got := d.Acknowledged(); got != None {
		t.Fatalf("acknowledges %d", got)
	}
	if _, err := d.Add(oneItem.parts(20, nil, None)[0]); err != nil || d.Acknowledged() != 20 {
		t.Errorf("after a full snapshot: %v, and acknowledges %d", err, d.Acknowledged())
	}
}

func TestMemoryIsBoundedWhenTheBaseNeverMoves(t *testing.T) {
	var d Decoder
	for tick := range int32(3 * maxKept) {
		_, _ = d.Add(Part{Tick: tick, Base: None, Count: 1})
	}
	if held := len(d.kept) + len(d.spare); held > maxKept+1 {
		t.Errorf("holds %d snapshots", held)
	}
}

func TestReadPart(t *testing.T) {
	message := func(size int, ints ...int32) []byte {
		return append(wire.AppendInts(wire.AppendInts(nil, ints...), int32(size)), make([]byte, size)...)
	}
	r := wire.NewReader(message(5, 100, 4, 3, 2, -7))
	if p, err := ReadPart(wire.Snap, &r); err != nil ||
		[...]int32{p.Tick, p.Base, p.Count, p.Index, p.Checksum, int32(len(p.Data))} != [...]int32{100, 96, 3, 2, -7, 5} {
		t.Errorf("read %+v, %v", p, err)
	}
	for name, fields := range map[string][]byte{
		"its own base":       message(5, 100, 0, 1, 0, 0),
		"a base before all":  message(5, 100, 102, 1, 0, 0),
		"index past the end": message(partSize, 100, 4, 2, 2, 0),
		"too many parts":     message(partSize, 100, 4, maxParts+1, 0, 0),
		"short middle part":  message(5, 100, 4, 3, 1, 0),
		"long part":          message(partSize+1, 100, 4, 1, 0, 0),
		"no data":            wire.AppendInts(nil, 100, 4, 1, 0, 0),
	} {
		r := wire.NewReader(fields)
		if _, err := ReadPart(wire.Snap, &r); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzDecoder reads a run of messages, each with its kind in front.
func FuzzDecoder(f *testing.F) {
	var seed []byte
	for _, p := range (scene{}).evolve(rand.New(rand.NewPCG(3, 4))).parts(12, oneItem, 10) {
		seed = append(wire.AppendInts(seed, 0, p.Tick, p.Tick-p.Base, p.Count, p.Index, p.Checksum, int32(len(p.Data))), p.Data...)
	}
	f.Add(wire.AppendInts(seed, 1, 14, 2))
	f.Fuzz(func(t *testing.T, messages []byte) {
		d := decoderAt(t, 10)
		for r := wire.NewReader(messages); r.Len() > 0; {
			part, err := ReadPart([]wire.Kind{wire.Snap, wire.SnapEmpty, wire.SnapSingle}[uint32(r.Int())%3], &r)
			if err != nil {
				continue
			}
			s, _ := d.Add(part)
			if s == nil {
				continue
			}
			if len(s.items) > maxItems || len(s.fields) > maxFields || d.Acknowledged() != s.Tick {
				t.Fatalf("%d items and %d fields at tick %d, acknowledging %d", len(s.items), len(s.fields), s.Tick, d.Acknowledged())
			}
			// The bot indexes these without a check.
			for _, fields := range s.Items(Character) {
				_ = fields[CharacterWeapon]
			}
			for _, fields := range s.Items(Damage) {
				_ = fields[DamageArmour]
			}
		}
	})
}
