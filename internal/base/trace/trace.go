// Package trace records what programs send and print on the virtual clock, to
// tell where two runs that should be the same first parted.
package trace

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// LineMax is how much of a line is compared.
	LineMax = 64 << 10
	// bytesMax bounds a run's memory. What comes later is not recorded.
	bytesMax = 128 << 20
	// eventBytes is what an event takes beside its text.
	eventBytes = 48
	chancesMax = 100
)

// A Run is the trace of one run. Its programs may be on different goroutines.
type Run struct {
	began time.Time
	// earlier is when the run that it will be compared with began, if it has one.
	earlier time.Time
	bytes   atomic.Int64

	mu       sync.Mutex
	programs map[programID]*Program
	ports    map[int]bool
}

// A programID tells apart the processes that play a bot's lives.
type programID struct {
	name string
	life int
}

// New begins the trace of a run, which follows an earlier one unless that is nil.
func New(earlier *Run) *Run {
	r := &Run{began: time.Now(), programs: map[programID]*Program{}, ports: map[int]bool{}}
	if earlier != nil {
		r.earlier = earlier.began
	}
	return r
}

type contextKey struct{}

// With returns a context whose run is traced.
func With(ctx context.Context, r *Run) context.Context {
	return context.WithValue(ctx, contextKey{}, r)
}

// From returns a context's trace, or nil.
func From(ctx context.Context) *Run {
	r, _ := ctx.Value(contextKey{}).(*Run)
	return r
}

// Program adds a process, or returns nil if r is. Once the run is over, lead
// tells how far the program's clock was ahead of the run's.
func (r *Run) Program(name string, lead func() time.Duration) *Program {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	id := programID{name: name}
	for r.programs[id] != nil {
		id.life++
	}
	r.programs[id] = &Program{run: r, lead: lead}
	return r.programs[id]
}

// AddPort tells of a port that loadbot chose for a server, unless r is nil.
func (r *Run) AddPort(port int) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ports[port] = true
}

// A Program is the trace of one process. Its times are by its own clock.
type Program struct {
	run                     *Run
	lead                    func() time.Duration
	packets, lines, chances []event
	// cut says that the run's memory ran out before the program's events did.
	cut bool
}

type event struct {
	at time.Duration
	// text is a line, a source of chance, or the first bytes of a packet of this size and hash.
	text string
	size int
	hash uint64
}

// Earlier gives the real time that the earlier run took, which begins at zero if there was none.
func (p *Program) Earlier() (began, ended time.Time) { return p.run.earlier, p.run.began }

// Sent records a datagram, or a write to a connection.
func (p *Program) Sent(at time.Duration, size int, hash uint64, head []byte) {
	p.add(&p.packets, event{at: at, text: string(head), size: size, hash: hash})
}

// Printed records a line.
func (p *Program) Printed(at time.Duration, line []byte) {
	p.add(&p.lines, event{at: at, text: string(line)})
}

// Used records a source of chance, which reads on from "it had used".
func (p *Program) Used(at time.Duration, what string) {
	if len(p.chances) < chancesMax && !slices.ContainsFunc(p.chances, func(e event) bool { return e.text == what }) {
		p.chances = append(p.chances, event{at: at, text: what})
	}
}

func (p *Program) add(to *[]event, e event) {
	if p.run.bytes.Add(int64(eventBytes+len(e.text))) > bytesMax {
		p.cut = true
		return
	}
	e.at = e.at.Truncate(time.Microsecond) // A few calls more or less take nanoseconds, and change nothing.
	*to = append(*to, e)
}
