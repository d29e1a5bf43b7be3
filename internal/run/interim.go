package run

import (
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// Interim results come at these intervals of wall time: as often as they can within a fiftieth of one core.
const (
	interimEveryMin, interimEveryMax = 900 * time.Millisecond, 4 * time.Second
	interimRest                      = 50
)

// An Interim is a run so far. Its methods are only for the call that it is given to.
type Interim struct {
	// Result is partial, and never a pass. It may be kept and read from any goroutine, but not changed.
	Result *result.Result

	sum     *sharedSum
	outcome record.Outcome
}

// BeginSpan starts the stretch that Span covers, in place of any earlier one.
// The bots that are playing count as having started and joined in it.
func (i *Interim) BeginSpan() {
	i.sum.use(func(sum *record.Sum) {
		sum.BeginSpan(i.outcome.Elapsed)
		i.sum.spanned = true
	})
}

// EndWarmup drops all that the span has so far, but for the figures of joining. It follows BeginSpan, and may come again.
func (i *Interim) EndWarmup() {
	i.sum.use(func(sum *record.Sum) { sum.EndWarmup(i.outcome.Elapsed) })
}

// Span judges the stretch since BeginSpan as a whole run that ends now. Before BeginSpan it is nil.
func (i *Interim) Span() (r *result.Result) {
	i.sum.use(func(sum *record.Sum) { r = sum.Span(i.outcome) })
	return r
}

// sharedSum holds the samples that collectors have given away. No worker ever waits for it.
type sharedSum struct {
	mu  sync.Mutex
	sum *record.Sum
	// spanned says that a span has begun, which may be before the run knows its metrics.
	spanned bool
}

// start empties it for a layout.
func (s *sharedSum) start(layout *record.Layout) {
	s.sum = layout.NewSum()
	if s.spanned {
		s.sum.BeginSpan(0)
	}
}

func (s *sharedSum) use(do func(*record.Sum)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do(s.sum)
}

func (s *sharedSum) add(batches ...*record.Batch) {
	s.use(func(sum *record.Sum) {
		for _, batch := range batches {
			sum.Add(batch)
		}
	})
}

// tellStart gives the result of a run in which nothing has happened yet.
func (s *session) tellStart() {
	if len(s.options.Interim) > 0 {
		s.nextInterim = time.Now().Add(interimEveryMin)
		s.sum.start(s.test.vocabulary)
		s.tell(s.outcome(engine.Outcome{}, participant.Findings{}))
	}
}

// tellIfDue gives the result so far, unless the last is still fresh.
func (s *session) tellIfDue(now time.Duration) {
	began := time.Now()
	if len(s.options.Interim) == 0 || began.Before(s.nextInterim) {
		return
	}
	played := s.engine.Interim(now)
	gathered := time.Now() // Waiting for the workers costs nothing.
	s.sum.add(append(played.Batches, s.shared.drain(played.Stopped))...)
	s.tell(s.outcome(played, s.test.findings()))
	s.nextInterim = began.Add(min(max(interimRest*s.madeInterim.Sub(gathered), interimEveryMin), interimEveryMax))
}

func (s *session) tell(outcome record.Outcome) {
	outcome.Run.Interim = true
	if outcome.Run.Unplayed != "" && outcome.Run.PlayingFrom == 0 {
		outcome.Run.Unplayed = "the match has not begun: no program has printed options.playing_when yet"
	}
	interim := &Interim{sum: &s.sum, outcome: outcome}
	s.sum.use(func(sum *record.Sum) { interim.Result = sum.Result(outcome) })
	s.madeInterim = time.Now()
	for _, take := range s.options.Interim {
		take(interim)
	}
}
