package funcs

import (
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// The engine's recorders and planners belong to a worker's goroutine. These
// stand in for them on any other, and the worker comes by for what has gathered.

const (
	// samplesMax bounds the samples that wait for the worker.
	samplesMax = 1 << 16
	// planEarly is how long before it is due a plan is fetched, so that the bot
	// finds it in time, and planPoll is how often a late one is looked for.
	planEarly = 2 * time.Millisecond
	planPoll  = 2 * time.Millisecond
)

type sample struct {
	id      metric.ID
	counter bool
	at      time.Duration
	value   float64
	cause   string
}

type relayedRecorder struct {
	mu             sync.Mutex
	filling, taken []sample
	overflowed     bool
}

func (r *relayedRecorder) add(s sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.overflowed = r.overflowed || len(r.filling) == samplesMax; !r.overflowed {
		r.filling = append(r.filling, s)
	}
}

func (r *relayedRecorder) Observe(id metric.ID, at time.Duration, value float64) {
	r.add(sample{id, false, at, value, ""})
}

func (r *relayedRecorder) ObserveCause(id metric.ID, at time.Duration, cause string, value float64) {
	r.add(sample{id, false, at, value, cause})
}

func (r *relayedRecorder) Count(id metric.ID, at time.Duration, n int) { r.CountCause(id, at, "", n) }

func (r *relayedRecorder) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	r.add(sample{id, true, at, float64(n), cause})
}

// flush passes the samples on, and reports whether that was all of them.
func (r *relayedRecorder) flush(to metric.Recorder) (whole bool) {
	r.mu.Lock()
	r.filling, r.taken, whole = r.taken[:0], r.filling, !r.overflowed
	r.mu.Unlock()
	for _, s := range r.taken {
		switch {
		case s.counter:
			to.CountCause(s.id, s.at, s.cause, int(s.value))
		case s.cause != "":
			metric.ObserveCause(to, s.id, s.at, s.cause, s.value)
		default:
			to.Observe(s.id, s.at, s.value)
		}
	}
	return whole
}

type relayedPlanner struct {
	wake func()
	// fetchAt belongs to the worker, and is Never unless it has passed a question on.
	fetchAt time.Duration

	mu       sync.Mutex
	question *play.View
	due      time.Duration
	plan     *play.Plan
}

func (p *relayedPlanner) Ask(view *play.View) {
	p.mu.Lock()
	p.question, p.due, p.plan = view, view.Time+play.PlanDelay, nil
	p.mu.Unlock()
	p.wake()
}

func (p *relayedPlanner) Answer(now time.Duration) *play.Plan {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now < p.due {
		return nil
	}
	return p.plan
}

// exchange passes on a question, and fetches its answer when that is nearly due.
func (p *relayedPlanner) exchange(now time.Duration, with driver.Planner) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.question != nil {
		with.Ask(p.question)
		p.question, p.fetchAt = nil, p.due-planEarly
	}
	if now >= p.fetchAt {
		if p.plan, p.fetchAt = with.Answer(max(now, p.due)), driver.Never; p.plan == nil {
			p.fetchAt = now + planPoll
		}
	}
}
