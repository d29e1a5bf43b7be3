// Package probe times a server's ticks on the real clock and labels work for
// pprof. It finds each system's share of the tick and the slowest ticks, and
// can save an execution trace around those.
package probe

import (
	"context"
	"runtime/pprof"
)

// The keys of the pprof labels.
const (
	partLabel   = "part"
	systemLabel = "system"
)

// A Part is one kind of work in the process.
type Part uint8

// The parts that a CPU profile tells apart.
const (
	Matches Part = iota
	Bots
	Links
	Plugins
)

var partNames = [...]string{Matches: "server", Bots: "bots", Links: "links", Plugins: "plugins"}

// A Profiler is what the user asked to have recorded. A nil Profiler labels
// and traces nothing, but still times ticks.
type Profiler struct {
	// parts holds each part's labels ready-made, so that switching between
	// them allocates nothing. It is nil when nobody reads labels.
	parts  []context.Context
	flight *FlightRecorder
}

// New returns a Profiler that sets pprof labels if labels is true, and saves
// traces of slow ticks if flight is not nil.
func New(labels bool, flight *FlightRecorder) *Profiler {
	p := &Profiler{flight: flight}
	if labels {
		for _, name := range partNames {
			p.parts = append(p.parts, pprof.WithLabels(context.Background(), pprof.Labels(partLabel, name)))
		}
	}
	return p
}

// Label charges the calling goroutine's work to part, until the next call.
// Goroutines that it starts inherit the label.
func (p *Profiler) Label(part Part) {
	if p != nil && p.parts != nil {
		pprof.SetGoroutineLabels(p.parts[part])
	}
}

// Unlabel undoes Label, for a goroutine that took a label only to hand it down.
func (p *Profiler) Unlabel() {
	if p != nil && p.parts != nil {
		pprof.SetGoroutineLabels(context.Background())
	}
}

// systemLabels returns the labels of each system, or nil if nobody reads them.
func (p *Profiler) systemLabels(systems []string) []context.Context {
	if p.parts == nil {
		return nil
	}
	labels := make([]context.Context, len(systems))
	for i, name := range systems {
		labels[i] = pprof.WithLabels(p.parts[Matches], pprof.Labels(systemLabel, name))
	}
	return labels
}
