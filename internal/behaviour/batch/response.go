package batch

import (
	"cmp"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

const (
	responsePlan = 1<<3 | nested

	planBot  = 1<<3 | varint
	planStep = 2<<3 | nested
	planWake = 3<<3 | varint

	stepTicks     = 1<<3 | varint
	stepMove      = 2<<3 | nested
	stepButtons   = 3<<3 | varint
	stepAimTarget = 4<<3 | varint
	stepAimPoint  = 5<<3 | nested
	stepAimError  = 6<<3 | double
)

// AppendPlan adds a plan, which must have been checked, to a response.
func AppendPlan(response []byte, bot uint64, plan *play.Plan) []byte {
	w := writer{response}
	start := w.begin(responsePlan)
	w.uint(planBot, bot)
	for i := range plan.Steps {
		w.step(&plan.Steps[i])
	}
	w.uint(planWake, uint64(plan.Wake))
	w.end(start)
	return w.bytes
}

func (w *writer) step(step *play.Step) {
	start := w.begin(planStep)
	w.uint(stepTicks, uint64(step.Ticks))
	w.vec(stepMove, step.Move)
	w.uint(stepButtons, uint64(step.Buttons))
	switch step.Aim.Mode {
	case play.AtTarget:
		w.always(stepAimTarget, uint64(step.Aim.Target))
	case play.AtPoint:
		w.vec(stepAimPoint, step.Aim.Point)
	}
	w.float(stepAimError, step.Aim.Error)
	w.end(start)
}

// ReadResponse calls deliver for each plan, with plan filled in but not yet
// checked. It reuses the plan's memory.
func ReadResponse(response []byte, plan *play.Plan, deliver func(bot uint64) error) (err error) {
	r := reader{rest: response, shared: &shared{}}
	for err == nil && r.next() {
		if r.tag == responsePlan {
			bot := r.plan(plan)
			if err = r.err(); err == nil {
				err = deliver(bot)
			}
		}
	}
	return cmp.Or(err, r.err())
}

func (r *reader) plan(plan *play.Plan) (bot uint64) {
	*plan = play.Plan{Steps: plan.Steps[:0]}
	f := r.inner()
	for f.next() {
		switch f.tag {
		case planBot:
			bot = f.bits
		case planWake:
			plan.Wake = play.Events(f.bits)
		case planStep:
			if len(plan.Steps) <= behaviour.StepsMax { // One more shows that the plan is too long.
				plan.Steps = append(plan.Steps, f.step())
			}
		}
	}
	return bot
}

func (r *reader) step() (step play.Step) {
	f, aim := r.inner(), &step.Aim
	for f.next() {
		switch f.tag {
		case stepTicks:
			step.Ticks = f.int()
		case stepMove:
			f.vec(&step.Move)
		case stepButtons:
			step.Buttons = play.Buttons(f.bits)
		case stepAimTarget:
			aim.Mode, aim.Target, aim.Point = play.AtTarget, play.EntityID(f.bits), play.Vec{}
		case stepAimPoint:
			aim.Mode, aim.Target = play.AtPoint, 0
			f.vec(&aim.Point)
		case stepAimError:
			aim.Error = f.float()
		}
	}
	return step
}
