package exec

import (
	"encoding/json"

	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver/play"
)

// vector is x, y and z.
type vector [3]float64

func vectorOf(v play.Vec) vector { return vector{v.X, v.Y, v.Z} }

func (v vector) vec() play.Vec { return play.Vec{X: v[0], Y: v[1], Z: v[2]} }

type jsonPlan struct {
	Steps []jsonStep `json:"steps"`
	Wake  []string   `json:"wake"`
}

type jsonStep struct {
	Ticks   int      `json:"ticks"`
	Move    vector   `json:"move"`
	Buttons []string `json:"buttons"`
	Aim     *jsonAim `json:"aim,omitempty"`
}

type jsonAim struct {
	Target *play.EntityID `json:"target,omitempty"`
	Point  *vector        `json:"point,omitempty"`
	Error  float64        `json:"error"`
}

// formatPlan writes a plan as a line for a client's standard input. The
// bot's number is nil for a client that holds only one.
func formatPlan(plan *play.Plan, schema *play.Schema, bot *int) ([]byte, error) {
	out := jsonPlan{Steps: []jsonStep{}, Wake: declare.NamesIn(uint32(plan.Wake), schema.Events)}
	for _, step := range plan.Steps {
		var aim *jsonAim
		switch step.Aim.Mode {
		case play.AtTarget:
			aim = &jsonAim{Target: &step.Aim.Target, Error: step.Aim.Error}
		case play.AtPoint:
			aim = &jsonAim{Point: new(vectorOf(step.Aim.Point)), Error: step.Aim.Error}
		}
		out.Steps = append(out.Steps, jsonStep{step.Ticks, vectorOf(step.Move), declare.NamesIn(uint32(step.Buttons), schema.Buttons), aim})
	}
	line, err := json.Marshal(struct {
		Plan jsonPlan `json:"plan"`
		Bot  *int     `json:"bot,omitempty"`
	}{out, bot})
	return append(line, '\n'), err
}
