// Package snapshot rebuilds the world from a Teeworlds 0.7 server's deltas.
//
// The format is described in the doc folder of github.com/heinrich5991/libtw2,
// and the items' numbers and sizes are in its teeworlds-0.7.5.json.
package snapshot

import (
	"cmp"
	"iter"
	"slices"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
)

// A Type tells what an item describes.
type Type uint16

// The types that a bot reads. A Character's ID is its client's number.
const (
	Character Type = 10
	Damage    Type = 22
)

// The places of fields in a Character. Health, armour and ammunition are sent
// only to the character's own client.
const (
	CharacterTick       = 0
	CharacterX          = 1
	CharacterY          = 2
	CharacterVelocityX  = 3
	CharacterVelocityY  = 4
	CharacterDirection  = 6
	CharacterHooked     = 8
	CharacterHookState  = 9
	CharacterHookX      = 11
	CharacterHookY      = 12
	CharacterHookAimX   = 13
	CharacterHookAimY   = 14
	CharacterHealth     = 15
	CharacterArmour     = 16
	CharacterAmmunition = 17
	CharacterWeapon     = 18
)

// The places of fields in a Damage.
const (
	DamageClient = 2
	DamageHealth = 4
	DamageArmour = 5
)

// agreedSizes has the number of fields of each type whose size is not sent.
// Type 0, and the types that came after 0.7.0, carry their size.
var agreedSizes = [...]int32{
	1: 10, 2: 6, 3: 5, 4: 3, 5: 3, 6: 3, 7: 2, 8: 4, 9: 15, Character: 22, 11: 3,
	12: 4, 13: 58, 14: 5, 15: 32, 16: 2, 17: 2, 18: 2, 19: 2, 20: 3, 21: 3, Damage: 7,
}

// The limits of a snapshot, as in the server.
const (
	maxItems  = 1024
	maxFields = 64 << 10 / 4
)

// A key is an item's type and, in the low half, its ID.
type key uint32

type item struct {
	key         key
	start, size int32
}

func (i item) compare(k key) int { return cmp.Compare(i.key, k) }

// A Snapshot is what one client was shown of one tick.
type Snapshot struct {
	Tick int32
	// items is sorted by key, and together they cover fields.
	items  []item
	fields []int32
}

// Items yields the ID and fields of each item of a type, in order of ID.
func (s *Snapshot) Items(t Type) iter.Seq2[int, []int32] {
	return func(yield func(int, []int32) bool) {
		first, _ := slices.BinarySearchFunc(s.items, key(t)<<16, item.compare)
		for _, it := range s.items[first:] {
			if Type(it.key>>16) != t || !yield(int(uint16(it.key)), s.fieldsOf(it)) {
				return
			}
		}
	}
}

func (s *Snapshot) fieldsOf(it item) []int32 { return s.fields[it.start : it.start+it.size] }

func (s *Snapshot) checksum() (sum int32) {
	for _, field := range s.fields {
		sum += field
	}
	return sum
}

// inherit makes s a copy of base without the removed items, which are sorted.
func (s *Snapshot) inherit(base *Snapshot, removed []key) {
	s.items, s.fields = s.items[:0], s.fields[:0]
	for _, it := range base.items {
		if _, gone := slices.BinarySearch(removed, it.key); !gone {
			s.items = append(s.items, item{it.key, int32(len(s.fields)), it.size})
			s.fields = append(s.fields, base.fieldsOf(it)...)
		}
	}
}

// update reads one item's difference and adds it on. A new item starts at zero.
func (s *Snapshot) update(delta *wire.Reader) bool {
	t, id := delta.Int(), delta.Int()
	if uint32(t|id) > 0xffff {
		return false
	}
	var size int32
	if int(t) < len(agreedSizes) {
		size = agreedSizes[t]
	}
	if size == 0 {
		size = delta.Int()
	}
	k := key(t)<<16 | key(id)
	at, found := slices.BinarySearchFunc(s.items, k, item.compare)
	if !found {
		if size < 0 || int(size) > maxFields-len(s.fields) || len(s.items) == maxItems {
			return false
		}
		s.items = slices.Insert(s.items, at, item{k, int32(len(s.fields)), size})
		for range size {
			s.fields = append(s.fields, 0)
		}
	}
	if s.items[at].size != size {
		return false
	}
	fields := s.fieldsOf(s.items[at])
	for i := range fields {
		fields[i] += delta.Int()
	}
	return delta.OK()
}
