package bots

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
)

const (
	// eventsMax bounds the events in one view. The oldest give way.
	eventsMax = 32
	// wobbleDecay is about how long an aiming error lasts.
	wobbleDecay = 150 * time.Millisecond
)

// A Pilot follows a behaviour's plans tick by tick, and asks for the next in
// time for it to follow on.
type Pilot struct {
	planner driver.Planner
	look    func(*play.View)
	tick    time.Duration
	// askAhead is how many ticks before a plan's end the next is asked for.
	askAhead int

	view   play.View
	events []play.Event
	asking bool
	// woken says that an event calls for a new plan, and interrupting that
	// the open question's answer is to replace the rest of the present one.
	woken, interrupting bool
	wake                play.Events

	steps     []play.Step // steps[next:] are still to come
	next      int
	ticksLeft int
	current   play.Step

	source           rand.PCG
	wobbleKept       float64
	wobbleX, wobbleY float64
}

// NewPilot returns a bot's pilot. When it needs a view it calls look, which
// sets Self and Others. The view is the one from the last call, so that look
// can reuse its slices.
func NewPilot(config driver.BotConfig, tick time.Duration, look func(*play.View)) *Pilot {
	notice := float64(play.PlanDelay+frameLength(config.Client, tick)) * (1 + config.Client.MaxDilation)
	return &Pilot{
		planner: config.Planner, look: look, tick: tick,
		askAhead:   int(notice/float64(tick)) + 1,
		source:     *rand.NewPCG(config.Seed, streamWobble),
		wobbleKept: math.Exp(-float64(tick) / float64(wobbleDecay)),
	}
}

// Notice keeps an event for the next view, and cuts the plan short if it was
// waiting for one of that kind.
func (p *Pilot) Notice(event play.Event) {
	if len(p.events) == eventsMax {
		p.events = append(p.events[:0], p.events[1:]...)
	}
	p.events = append(p.events, event)
	p.woken = p.woken || p.Awaits(event.Kind)
}

// Awaits reports whether the plan is to be cut short by this kind of event. A
// driver can skip looking for costly events that nothing awaits.
func (p *Pilot) Awaits(kind int) bool { return p.wake&(1<<kind) != 0 }

// Step returns what to do for one tick. It is valid until the next call.
func (p *Pilot) Step(now time.Duration) *play.Step {
	if p.asking {
		if plan := p.planner.Answer(now); plan != nil {
			p.follow(plan)
		}
	}
	if !p.asking && (p.woken || p.ticksLeft <= p.askAhead) {
		p.ask(now)
	}
	if p.current.Ticks <= 0 && p.next < len(p.steps) {
		p.current = p.steps[p.next]
		p.next++
	}
	if p.current.Ticks > 0 {
		p.current.Ticks--
		p.ticksLeft--
	}
	return &p.current
}

func (p *Pilot) ask(now time.Duration) {
	p.view.Time, p.view.Tick = now, p.tick
	p.look(&p.view)
	p.asking, p.interrupting, p.woken = true, p.woken, false
	p.view.Start = now + play.PlanDelay
	if !p.interrupting {
		p.view.Start = max(p.view.Start, now+time.Duration(p.ticksLeft)*p.tick)
	}
	p.view.Events, p.events = p.events, p.view.Events[:0]
	p.planner.Ask(&p.view)
}

func (p *Pilot) follow(plan *play.Plan) {
	if p.interrupting {
		p.next, p.ticksLeft, p.current.Ticks = len(p.steps), 0, 0
	}
	p.steps = append(append(p.steps[:0], p.steps[p.next:]...), plan.Steps...)
	p.next, p.wake, p.asking = 0, plan.Wake, false
	for i := range plan.Steps {
		p.ticksLeft += plan.Steps[i].Ticks
	}
}

// Wobble returns this tick's aiming error in radians, sideways and upwards. It
// wanders as a hand does, with the standard deviation of the step's Aim.Error.
func (p *Pilot) Wobble() (across, up float64) {
	if p.current.Aim.Error == 0 {
		return 0, 0
	}
	random, fresh := rand.New(&p.source), math.Sqrt(1-p.wobbleKept*p.wobbleKept)
	p.wobbleX = p.wobbleX*p.wobbleKept + random.NormFloat64()*fresh
	p.wobbleY = p.wobbleY*p.wobbleKept + random.NormFloat64()*fresh
	radians := p.current.Aim.Error * math.Pi / 180
	return p.wobbleX * radians, p.wobbleY * radians
}
