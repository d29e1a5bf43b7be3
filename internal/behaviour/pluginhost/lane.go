package pluginhost

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/batch"
)

const (
	// batchDelay is how long, on the real clock, a question waits for others to
	// share its call. It leaves most of play.PlanDelay for the answer.
	batchDelay = 15 * time.Millisecond
	// batchMax keeps a call well under gRPC's usual limit of 4 MiB.
	batchMax = 128
)

// A lane carries one batcher's questions to one plugin, a call at a time.
type lane struct {
	host    *Host
	process *process
	wake    chan struct{}

	mu      sync.Mutex // never held during a call
	waiting pendingBatch

	// These belong to whoever is exchanging.
	sending  pendingBatch
	open     map[uint64]*Planner
	response []byte
	plan     play.Plan
}

// A pendingBatch is what has gathered since the last exchange. A life adds at most
// one question and one release to it.
type pendingBatch struct {
	askers    []*Planner
	questions []byte
	ends      []int // where each asker's question ends
	released  []uint64
}

func (l *lane) ask(p *Planner, view *play.View) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &l.waiting
	w.questions = batch.AppendQuestion(w.questions, p.asker, view)
	w.askers, w.ends = append(w.askers, p), append(w.ends, len(w.questions))
	l.wakeSender()
}

func (l *lane) release(bot uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting.released = append(l.waiting.released, bot)
	l.wakeSender()
}

// wakeSender wakes the sender for the first entry of a batch. The lock is held.
func (l *lane) wakeSender() {
	if len(l.waiting.askers)+len(l.waiting.released) == 1 {
		chans.Wake(l.wake)
	}
}

// sender makes the calls on the real clock, so that no bot waits for one.
func (l *lane) sender() {
	for l.host.Err() == nil {
		select {
		case <-l.wake:
		case <-l.host.closing:
			return
		}
		if chans.ClosesWithin(l.host.closing, batchDelay) {
			return
		}
		l.exchange(l.host.calling)
	}
}

// exchange sends all that is waiting. What goes wrong fails the host.
func (l *lane) exchange(ctx context.Context) {
	s := &l.sending
	l.mu.Lock()
	*s, l.waiting = l.waiting, pendingBatch{s.askers[:0], s.questions[:0], s.ends[:0], s.released[:0]}
	l.mu.Unlock()
	defer clear(s.askers)

	// A life may end with a question open, so releases go in the last call.
	for _, bot := range s.released {
		s.questions = batch.AppendReleased(s.questions, bot)
	}
	for first, start := 0, 0; start < len(s.questions) && l.host.Err() == nil && ctx.Err() == nil; first += batchMax {
		askers, end := s.askers[first:], len(s.questions)
		if len(askers) > batchMax {
			askers, end = askers[:batchMax], s.ends[first+batchMax-1]
		}
		if err := l.call(ctx, askers, s.questions[start:end]); err != nil && ctx.Err() == nil {
			l.host.fail(err)
		}
		start = end
	}
}

func (l *lane) call(ctx context.Context, askers []*Planner, request []byte) error {
	began := clock.Start()
	switch err := l.process.Plan(ctx, request, &l.response); {
	case errors.Is(err, behaviour.ErrAnswerTooLarge):
		return fmt.Errorf("%s failed: %ssteps are too many: one answer may take %d MiB", l.process.Name(), blame(askers), behaviour.AnswerBytesMax>>20)
	case err != nil:
		return err
	}
	l.host.calls.Add(1)
	if l.host.pooled() {
		l.process.opening.note(request, l.response)
	}
	if len(askers) > 0 && l.host.cfg.RealClock {
		askers[0].callTook = began.Elapsed()
	}
	if err := l.deliver(askers); err != nil {
		return fmt.Errorf("%s failed: %w", l.process.Name(), err)
	}
	return nil
}

// deliver hands each plan of the response to its bot.
func (l *lane) deliver(askers []*Planner) error {
	clear(l.open)
	for _, p := range askers {
		l.open[p.asker.Bot] = p
	}
	answered := 0
	err := batch.ReadResponse(l.response, &l.plan, func(bot uint64) error {
		p := l.open[bot]
		if p == nil {
			return fmt.Errorf("%splans[%d].bot is %d, which did not ask or has been answered", blame(askers), answered, bot)
		}
		delete(l.open, bot)
		answered++
		p.plan, l.plan = l.plan, p.plan
		return p.accept()
	})
	if err != nil || answered == len(askers) {
		return err
	}
	skipped := askers[slices.IndexFunc(askers, func(p *Planner) bool { return l.open[p.asker.Bot] != nil })]
	return fmt.Errorf("behaviour %s made no plan for a bot: plans has %d entries for %d questions",
		skipped.source.name, answered, len(askers))
}

// blame names the behaviours that a batch was meant for.
func blame(askers []*Planner) string {
	var names []string
	for _, p := range askers {
		if !slices.Contains(names, p.source.name) {
			names = append(names, p.source.name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "behaviour " + units.Or(names) + " made a bad plan: "
}
