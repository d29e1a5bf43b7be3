package pluginhost

import (
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

// A Planner is the driver.Planner of one life of one bot.
type Planner struct {
	host     *Host
	source   *source
	recorder metric.Recorder
	local    play.Behaviour

	plan  play.Plan
	asked time.Duration
	ready bool
}

// NewPlanner gives a bot the behaviour with this index in Config.Behaviours.
func (b *Batcher) NewPlanner(index int, seed uint64, recorder metric.Recorder) *Planner {
	source := &b.host.sources[index]
	return &Planner{host: b.host, source: source, recorder: recorder, local: source.factory(behaviour.Random(seed))}
}

// Ask implements driver.Planner.
func (p *Planner) Ask(view *play.View) {
	p.recorder.Count(metric.Plans, view.Time, 1)
	p.asked = view.Time
	p.plan = play.Plan{Steps: p.plan.Steps[:0]}
	p.local.Plan(view, &p.plan)
	err := checkPlan(&p.plan, &p.host.cfg.Schema)
	if p.ready = err == nil; !p.ready {
		p.host.fail(fmt.Errorf("behaviour %s made a bad plan: %w", p.source.name, err))
	}
}

// Answer implements driver.Planner.
func (p *Planner) Answer(now time.Duration) *play.Plan {
	if !p.ready || now < p.asked+play.PlanDelay {
		return nil
	}
	return &p.plan
}

// Release ends the life.
func (p *Planner) Release() { p.local = nil }
