package funcs

import (
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// The engine's recorders and planners belong to a worker's goroutine. These
// stand in for them on any other, and the worker comes by for what has gathered.

const (
	// planEarly is how long before it is due a plan is fetched, so that the bot
	// finds it in time, and planPoll is how often a late one is looked for.
	planEarly = 2 * time.Millisecond
	planPoll  = 2 * time.Millisecond
)

// recorder hands the samples of a function on, and notes those of a metric that the game does not list.
func (g *game) recorder(to func(participant.Sample)) participant.RecorderFunc {
	return func(s participant.Sample) {
		if g.lists(s.ID) {
			g.evidence.note(s.ID)
			to(s)
		} else {
			g.unlisted.LoadOrStore(s.ID, true)
		}
	}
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

// sightingsMax bounds those that wait for a worker that is behind.
const sightingsMax = 1024

type relayedTrack struct {
	mu      sync.Mutex
	waiting []play.Sighting
}

func (t *relayedTrack) put(seen play.Sighting) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.waiting) < sightingsMax {
		t.waiting = append(t.waiting, seen)
	}
}

func (t *relayedTrack) handTo(track func(play.Sighting)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, seen := range t.waiting {
		track(seen)
	}
	t.waiting = t.waiting[:0]
}
