package result

import (
	"cmp"
	"slices"
)

// MaxSlowTicks is how many of the slowest ticks a TickProfile keeps.
const MaxSlowTicks = 10

// A TickProfile says where the time of a server's ticks went. Only a server
// in this process, on the real clock, has one.
type TickProfile struct {
	// Systems lists the parts of a tick in the order in which they run.
	Systems []SystemShare `json:"systems"`
	// Slowest lists the ticks that took longest, the longest first.
	Slowest []SlowTick `json:"slowest"`
}

// A SystemShare is the time that one system took, over all ticks.
type SystemShare struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	// Share is its part of the time of all systems, from 0 to 1.
	Share float64 `json:"share"`
}

// A SlowTick is one tick of one match, and what may have slowed it.
type SlowTick struct {
	// At is when the tick began, in seconds from the start.
	At     float64 `json:"at"`
	Match  int     `json:"match"`
	TookMs float64 `json:"took_ms"`
	// LateMs is how long after it was due the tick began.
	LateMs float64 `json:"late_ms"`
	// System is the slowest system of this tick, and SystemMs its time.
	System   string  `json:"system"`
	SystemMs float64 `json:"system_ms"`
	// WaitedMs is the part of TookMs that was spent off the CPU: waiting for
	// a scheduler, a lock or the collector. It is nil where the operating
	// system cannot tell.
	WaitedMs *float64 `json:"waited_ms,omitempty"`
	// GC says that a garbage collection was under way during the tick.
	GC bool `json:"gc"`
	// Trace is the file that holds an execution trace around the tick, if any.
	Trace string `json:"trace,omitempty"`
}

// MergeTicks sums up the profiles that are not nil. Without any, it returns nil.
func MergeTicks(profiles ...*TickProfile) *TickProfile {
	var merged *TickProfile
	var total float64
	for _, p := range profiles {
		if p == nil {
			continue
		}
		if merged == nil {
			merged = &TickProfile{}
		}
		for _, system := range p.Systems {
			i := slices.IndexFunc(merged.Systems, func(s SystemShare) bool { return s.Name == system.Name })
			if i < 0 {
				i = len(merged.Systems)
				merged.Systems = append(merged.Systems, SystemShare{Name: system.Name})
			}
			merged.Systems[i].Seconds += system.Seconds
			total += system.Seconds
		}
		merged.Slowest = append(merged.Slowest, p.Slowest...)
	}
	if merged == nil {
		return nil
	}
	if total > 0 {
		for i := range merged.Systems {
			merged.Systems[i].Share = merged.Systems[i].Seconds / total
		}
	}
	slices.SortFunc(merged.Slowest, func(a, b SlowTick) int {
		return cmp.Or(cmp.Compare(b.TookMs, a.TookMs), cmp.Compare(a.At, b.At), cmp.Compare(a.Match, b.Match))
	})
	merged.Slowest = merged.Slowest[:min(len(merged.Slowest), MaxSlowTicks)]
	return merged
}
