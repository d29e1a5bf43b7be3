package builtin

import (
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/behaviourtest"
)

const tick = behaviourtest.Tick

var shooter = behaviourtest.Shooter

// A rig plays a behaviour through the real pilot, in a scene where only the
// bot moves.
type rig struct {
	tb    testing.TB
	game  play.Schema
	scene *play.View
	// speed is the bot's, in metres a second. At 0 it stays where it is put.
	speed float64
	now   time.Duration
	pilot *bots.Pilot

	behaviour play.Behaviour
	plan      play.Plan
	asked     time.Duration
}

func prepare(d behaviour.Definition, game play.Schema, params string) (behaviour.Factory, error) {
	return d.Prepare(game, behaviourtest.Params(params), tick)
}

func newRig(tb testing.TB, d behaviour.Definition, game play.Schema, params string, seed uint64) *rig {
	tb.Helper()
	factory, err := prepare(d, game, params)
	if err != nil {
		tb.Fatal(err)
	}
	r := &rig{tb: tb, game: game, scene: behaviourtest.View(), behaviour: factory(behaviour.Random(seed))}
	r.setTick(tick)
	return r
}

func (r *rig) setTick(length time.Duration) {
	r.scene.Tick = length
	r.pilot = bots.NewPilot(driver.BotConfig{Planner: r}, length, func(view *play.View) {
		view.Self, view.Others = r.scene.Self, r.scene.Others
	})
}

func (r *rig) Ask(view *play.View) {
	r.asked, r.plan = view.Time, play.Plan{Steps: r.plan.Steps[:0]}
	r.behaviour.Plan(view, &r.plan)
	if err := behaviour.CheckPlan("under test", &r.plan, &r.game); err != nil {
		r.tb.Fatal(err)
	}
}

func (r *rig) Answer(now time.Duration) *play.Plan {
	if now < r.asked+play.PlanDelay {
		return nil
	}
	return &r.plan
}

func (r *rig) step() play.Step {
	step := *r.pilot.Step(r.now)
	step.Ticks = 1
	r.now += r.scene.Tick
	r.scene.Self.Position = r.scene.Self.Position.Add(step.Move.Scale(r.speed * r.scene.Tick.Seconds()))
	return step
}

// play returns what the bot does on each tick of the next while.
func (r *rig) play(length time.Duration) (ticks []play.Step) {
	for end := r.now + length; r.now < end; {
		ticks = append(ticks, r.step())
	}
	return ticks
}

func (r *rig) notice(event string) {
	for kind, name := range r.game.Events {
		if name == event {
			r.pilot.Notice(play.Event{Kind: kind, Time: r.now})
		}
	}
}

// spells merges runs of equal ticks, and leaves out the wait for the first plan.
func spells(ticks []play.Step) (merged []play.Step) {
	var last play.Step
	for _, step := range ticks {
		switch {
		case len(merged) == 0 && step == play.Step{Ticks: 1}:
		case step == last:
			merged[len(merged)-1].Ticks++
		default:
			merged, last = append(merged, step), step
		}
	}
	return merged
}

// presses returns the ticks on which a button goes down.
func presses(ticks []play.Step, button play.Buttons) (at []int) {
	for i, step := range ticks {
		if step.Buttons&button != 0 && (i == 0 || ticks[i-1].Buttons&button == 0) {
			at = append(at, i)
		}
	}
	return at
}
