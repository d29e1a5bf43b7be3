package pluginhost

import (
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/batch"
)

// A Planner is the driver.Planner of one life of one bot. It records plans,
// plans_late and plugin_call.
type Planner struct {
	host     *Host
	source   *source
	recorder metric.Recorder
	local    play.Behaviour // nil if the behaviour is in a plugin
	lane     *lane
	asker    batch.Asker

	asked time.Duration
	late  bool // the open question has been counted as late

	// From Ask until ready is set, these belong to the lane.
	plan     play.Plan
	callTook time.Duration // set for one planner of each call
	ready    atomic.Bool
}

// NewPlanner gives a bot the behaviour with this index in Config.Behaviours.
func (b *Batcher) NewPlanner(group int, seed uint64, recorder metric.Recorder) *Planner {
	p := &Planner{host: b.host, source: &b.host.sources[group], recorder: recorder}
	if p.source.process == nil {
		p.local = p.source.factory(behaviour.Random(seed))
		return p
	}
	p.lane = b.laneTo(p.source.process)
	p.asker = batch.Asker{Bot: b.host.lives.Add(1), Group: p.source.group, Seed: seed}
	return p
}

// Ask implements driver.Planner.
func (p *Planner) Ask(view *play.View) {
	p.recorder.Count(metric.Plans, view.Time, 1)
	p.asked, p.late = view.Time, false
	p.ready.Store(false)
	if p.local == nil {
		p.lane.ask(p, view)
		return
	}
	p.plan = play.Plan{Steps: p.plan.Steps[:0]}
	p.local.Plan(view, &p.plan)
	if err := p.accept(); err != nil {
		p.host.fail(err)
	}
}

// accept hands the plan to the bot, if it makes sense.
func (p *Planner) accept() error {
	err := behaviour.CheckPlan(p.source.name, &p.plan, p.source.schema)
	p.ready.Store(err == nil)
	return err
}

// Answer implements driver.Planner.
func (p *Planner) Answer(now time.Duration) *play.Plan {
	if now < p.asked+play.PlanDelay {
		return nil
	}
	if !p.ready.Load() {
		if !p.late && p.host.cfg.RealClock {
			p.late = true
			p.recorder.Count(metric.PlansLate, p.asked, 1)
		}
		return nil
	}
	if p.callTook > 0 {
		p.recorder.Observe(metric.PluginCall, p.asked, metric.Ms(p.callTook))
		p.callTook = 0
	}
	return &p.plan
}

// Release ends the life, so that its behaviour can be forgotten.
func (p *Planner) Release() {
	if p.lane != nil {
		p.lane.release(p.asker.Bot)
		p.lane = nil
	}
}
