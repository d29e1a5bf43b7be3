package bots

import (
	"math"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
)

// counting answers each view with ten ticks of the button that has the plan's number.
type counting struct {
	plans int
	views []play.View
	due   time.Duration
	// lateBy holds the answers back.
	lateBy time.Duration
}

func (c *counting) Ask(view *play.View) {
	c.plans++
	c.views, c.due = append(c.views, *view), view.Time+play.PlanDelay+c.lateBy
}

func (c *counting) Answer(now time.Duration) *play.Plan {
	if now < c.due {
		return nil
	}
	return &play.Plan{Wake: 1, Steps: []play.Step{{Ticks: 10, Buttons: play.Buttons(c.plans), Aim: play.Aim{Error: 2}}}}
}

// fly returns the plan that each tick followed.
func fly(planner *counting, ticks int, before func(tick int, p *Pilot)) string {
	p := NewPilot(driver.BotConfig{Client: usual, Planner: planner}, tick, func(*play.View) {})
	var followed []byte
	for n := range ticks {
		before(n, p)
		followed = append(followed, '0'+byte(p.Step(time.Duration(n)*tick).Buttons))
	}
	return string(followed)
}

func TestPlansFollowOnWithoutAGap(t *testing.T) {
	planner := new(counting)
	if got, want := fly(planner, 30, func(int, *Pilot) {}), "000011111111112222222222333333"; got != want {
		t.Errorf("the ticks followed %s, want %s", got, want)
	}
	if start := planner.views[1].Start; start != 14*tick {
		t.Errorf("the second view said that its plan starts at %v, want %v", start, 14*tick)
	}
}

func TestLastStepIsHeldWhileAPlanIsLate(t *testing.T) {
	if got, want := fly(&counting{lateBy: 5 * tick}, 30, func(int, *Pilot) {}), "000000000111111111111112222222"; got != want {
		t.Errorf("the ticks followed %s, want %s", got, want)
	}
}

func TestAwaitedEventCutsAPlanShort(t *testing.T) {
	for kind, want := range []string{"000011111222222", "000011111111112"} {
		planner := new(counting)
		got := fly(planner, 15, func(n int, p *Pilot) {
			if n == 5 {
				p.Notice(play.Event{Kind: kind})
			}
		})
		if got != want || len(planner.views[1].Events) != 1 {
			t.Errorf("event %d: the ticks followed %s, want %s, and the view had %v", kind, got, want, planner.views[1].Events)
		}
	}
}

func TestWobbleHasTheStepsDeviation(t *testing.T) {
	const ticks = 50_000
	var squares float64
	fly(new(counting), ticks, func(_ int, p *Pilot) {
		across, _ := p.Wobble()
		squares += across * across
	})
	if degrees := math.Sqrt(squares/ticks) * 180 / math.Pi; math.Abs(degrees-2) > 0.1 {
		t.Errorf("the deviation is %.2f°, want 2°", degrees)
	}
}
