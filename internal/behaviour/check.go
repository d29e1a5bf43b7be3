package behaviour

import (
	"errors"
	"fmt"
	"math"

	"github.com/loadbot-project/loadbot/driver/play"
)

// The limits of a plan.
const (
	StepsMax      = 1024
	stepTicksMax  = 1_000_000
	coordinateMax = 1e9
	aimErrorMax   = 180
)

// CheckPlan names the first field that no bot could act on. An aim at an
// unknown entity is no mistake: it may have left since the view.
func CheckPlan(name string, plan *play.Plan, schema *play.Schema) error {
	if err := checkPlan(plan, schema); err != nil {
		return fmt.Errorf("behaviour %s made a bad plan: %w", name, err)
	}
	return nil
}

func checkPlan(plan *play.Plan, schema *play.Schema) error {
	switch {
	case len(plan.Steps) == 0:
		return errors.New("steps is empty, and a plan needs at least one")
	case len(plan.Steps) > StepsMax:
		return fmt.Errorf("steps is longer than the limit of %d", StepsMax)
	case plan.Wake>>len(schema.Events) != 0:
		return fmt.Errorf("wake is %#b, but the game has only %d events", plan.Wake, len(schema.Events))
	}
	for i := range plan.Steps {
		if err := checkStep(&plan.Steps[i], schema); err != nil {
			return fmt.Errorf("steps[%d].%w", i, err)
		}
	}
	return nil
}

func checkStep(step *play.Step, schema *play.Schema) error {
	switch aim := &step.Aim; {
	case step.Ticks < 1 || step.Ticks > stepTicksMax:
		return fmt.Errorf("ticks is %d, and must be from 1 to %d", step.Ticks, stepTicksMax)
	case !inWorld(step.Move):
		return outOfWorld("move", step.Move)
	case step.Buttons>>len(schema.Buttons) != 0:
		return fmt.Errorf("buttons is %#b, but the game has only %d buttons", step.Buttons, len(schema.Buttons))
	case aim.Mode > play.AtPoint:
		return fmt.Errorf("aim.mode is %d, which is no way to aim", aim.Mode)
	case aim.Mode == play.AtPoint && !inWorld(aim.Point):
		return outOfWorld("aim.point", aim.Point)
	case !(aim.Error >= 0 && aim.Error <= aimErrorMax):
		return fmt.Errorf("aim.error is %v, and must be from 0 to %d degrees", aim.Error, aimErrorMax)
	}
	return nil
}

// inWorld is false for NaN too.
func inWorld(v play.Vec) bool {
	return math.Abs(v.X) <= coordinateMax && math.Abs(v.Y) <= coordinateMax && math.Abs(v.Z) <= coordinateMax
}

func outOfWorld(field string, v play.Vec) error {
	return fmt.Errorf("%s is (%v, %v, %v), and each part must be a number within ±%g", field, v.X, v.Y, v.Z, coordinateMax)
}
