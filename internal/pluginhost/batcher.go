package pluginhost

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
	"github.com/loadbot-project/loadbot/internal/units"
)

const (
	// gather is how long, on the real clock, a question waits for others to
	// share its call. It leaves most of play.PlanDelay for the answer.
	gather = 15 * time.Millisecond
	// batchMax keeps a call well under gRPC's usual limit of 4 MiB.
	batchMax = 128
)

// A Batcher gathers the questions of one worker's bots, whatever their match.
// It and its planners are used from one goroutine at a time.
type Batcher struct {
	host  *Host
	lanes []*lane
}

// NewBatcher may be called from any goroutine.
func (h *Host) NewBatcher() *Batcher { return &Batcher{host: h} }

// Exchange gets an answer to every open question, on the virtual clock.
func (b *Batcher) Exchange(ctx context.Context) error {
	for _, l := range b.lanes {
		l.exchange(ctx)
	}
	if err := b.host.Err(); err != nil {
		return err
	}
	return ctx.Err()
}

func (b *Batcher) laneTo(p *process) *lane {
	for _, l := range b.lanes {
		if l.process == p {
			return l
		}
	}
	l := &lane{host: b.host, process: p, stirred: make(chan struct{}, 1), open: map[uint64]*Planner{}}
	b.lanes = append(b.lanes, l)
	if b.host.cfg.RealClock {
		b.host.couriers.Go(l.courier)
	}
	return l
}

// A lane carries one batcher's questions to one plugin, a call at a time.
type lane struct {
	host    *Host
	process *process
	stirred chan struct{}

	// A life adds at most one entry to each list, and they are emptied by
	// every exchange. The lock is never held during a call.
	mu       sync.Mutex
	waiting  []*Planner
	released []uint64

	// These belong to whoever is exchanging.
	sending []*Planner
	request pb.PlanRequest
	open    map[uint64]*Planner
}

func (l *lane) ask(p *Planner) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, p)
	l.stir()
}

func (l *lane) release(bot uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.released = append(l.released, bot)
	l.stir()
}

// stir wakes the courier for the first entry of a batch. The lock is held.
func (l *lane) stir() {
	if len(l.waiting)+len(l.released) == 1 {
		select {
		case l.stirred <- struct{}{}:
		default:
		}
	}
}

// courier makes the calls on the real clock, so that no bot waits for one.
func (l *lane) courier() {
	for l.host.Err() == nil {
		select {
		case <-l.stirred:
		case <-l.host.closing:
			return
		}
		select {
		case <-time.After(gather):
		case <-l.host.closing:
			return
		}
		l.exchange(l.host.calling)
	}
}

// exchange sends all that is waiting. What goes wrong fails the host.
func (l *lane) exchange(ctx context.Context) {
	l.mu.Lock()
	l.sending, l.waiting = l.waiting, l.sending[:0]
	released := l.released
	l.released = nil
	l.mu.Unlock()
	defer clear(l.sending)

	for rest := l.sending; len(rest)+len(released) > 0 && l.host.Err() == nil && ctx.Err() == nil; {
		batch := rest[:min(len(rest), batchMax)]
		rest = rest[len(batch):]
		// A life may end with a question open, so releases go last.
		l.request.Released = nil
		if len(rest) == 0 {
			l.request.Released, released = released, nil
		}
		if err := l.call(ctx, batch); err != nil && ctx.Err() == nil {
			l.host.fail(err)
		}
	}
}

func (l *lane) call(ctx context.Context, batch []*Planner) error {
	clear(l.open)
	l.request.Questions = l.request.Questions[:0]
	for _, p := range batch {
		l.open[p.question.Bot] = p
		l.request.Questions = append(l.request.Questions, p.question)
	}

	ctx, cancel := context.WithTimeout(ctx, l.host.patience.plan)
	defer cancel()
	began := time.Now()
	response, err := l.process.service.Plan(ctx, &l.request)
	switch {
	case isTooLarge(err):
		return fmt.Errorf("%s failed: %ssteps are too many: one answer may take %d MiB", l.process.name, blame(batch), answerBytesMax>>20)
	case err != nil:
		return l.process.explain(err, l.host.patience.plan)
	}
	l.host.calls.Add(1)
	if len(batch) > 0 && l.host.cfg.RealClock {
		batch[0].callTook = time.Since(began)
	}
	if err := l.deliver(batch, response.Plans); err != nil {
		return fmt.Errorf("%s failed: %w", l.process.name, err)
	}
	return nil
}

func (l *lane) deliver(batch []*Planner, plans []*pb.Plan) error {
	for i, plan := range plans {
		p := l.open[plan.Bot]
		if p == nil {
			return fmt.Errorf("%splans[%d].bot is %d, which did not ask or has been answered", blame(batch), i, plan.Bot)
		}
		delete(l.open, plan.Bot)
		behaviour.DecodePlan(&p.plan, plan)
		if err := p.accept(); err != nil {
			return err
		}
	}
	for _, p := range batch {
		if l.open[p.question.Bot] != nil {
			return fmt.Errorf("behaviour %s made no plan for a bot: plans has %d entries for %d questions",
				p.source.name, len(plans), len(batch))
		}
	}
	return nil
}

// blame names the behaviours that a batch was meant for.
func blame(batch []*Planner) string {
	var names []string
	for _, p := range batch {
		if !slices.Contains(names, p.source.name) {
			names = append(names, p.source.name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "behaviour " + units.Or(names) + " made a bad plan: "
}
