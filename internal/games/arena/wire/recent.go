package wire

// RecentMax is how far back a Recent remembers: a second of the shortest ticks.
const RecentMax = 1024

// Recent tells a repeated datagram from one that was only overtaken, by the
// number of its tick or of its newest input.
type Recent struct {
	newest int64
	// seen is a ring of bits, for the numbers up to newest.
	seen [RecentMax / 64]uint64
}

// RecentAfter returns an empty Recent for the numbers after the given one.
func RecentAfter(n int64) Recent { return Recent{newest: n} }

func (r *Recent) bit(n int64) (word *uint64, mask uint64) {
	return &r.seen[uint64(n)%RecentMax/64], 1 << (uint64(n) % 64)
}

// Has reports whether n is remembered to have been added.
func (r *Recent) Has(n int64) bool {
	word, mask := r.bit(n)
	return n <= r.newest && r.newest-n < RecentMax && *word&mask != 0
}

// Add notes n, and reports whether it is sure that n is new.
func (r *Recent) Add(n int64) bool {
	if r.Has(n) || r.newest-n >= RecentMax {
		return false
	}
	for skipped := max(r.newest+1, n-RecentMax); skipped < n; skipped++ {
		word, mask := r.bit(skipped)
		*word &^= mask
	}
	word, mask := r.bit(n)
	*word |= mask
	r.newest = max(r.newest, n)
	return true
}
