package behaviour

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
)

// The functions here lose nothing, so that a behaviour sees the same views in
// and out of process. Those that fill a value reuse its memory.

// EncodeView fills into with a copy of view.
func EncodeView(into *pb.View, view *play.View) {
	into.TimeNs, into.StartNs, into.TickNs = int64(view.Time), int64(view.Start), int64(view.Tick)
	encodeEntity(reuse(&into.Me), &view.Self)
	into.Others = resize(into.Others, len(view.Others))
	for i := range view.Others {
		encodeEntity(reuse(&into.Others[i]), &view.Others[i])
	}
	into.Events = resize(into.Events, len(view.Events))
	for i, event := range view.Events {
		e := reuse(&into.Events[i])
		e.Kind, e.TimeNs, e.Other, e.Value = int32(event.Kind), int64(event.Time), uint32(event.Other), event.Value
	}
}

func decodeView(into *play.View, view *pb.View) {
	into.Time, into.Start = time.Duration(view.GetTimeNs()), time.Duration(view.GetStartNs())
	into.Tick = time.Duration(view.GetTickNs())
	into.Self = decodeEntity(view.GetMe())
	into.Others, into.Events = into.Others[:0], into.Events[:0]
	for _, other := range view.GetOthers() {
		into.Others = append(into.Others, decodeEntity(other))
	}
	for _, e := range view.GetEvents() {
		into.Events = append(into.Events, play.Event{
			Kind: int(e.Kind), Time: time.Duration(e.TimeNs), Other: play.EntityID(e.Other), Value: e.Value,
		})
	}
}

func encodeEntity(into *pb.Entity, e *play.Entity) {
	into.Id, into.Kind, into.Team = uint32(e.ID), int32(e.Kind), int32(e.Team)
	into.Visible, into.Alive = e.Visible, e.Alive
	encodeVec(reuse(&into.Position), e.Position)
	encodeVec(reuse(&into.Velocity), e.Velocity)
	into.Stats = append(into.Stats[:0], e.Stats...)
}

func decodeEntity(e *pb.Entity) play.Entity {
	return play.Entity{
		ID: play.EntityID(e.GetId()), Kind: int(e.GetKind()), Team: int(e.GetTeam()),
		Position: decodeVec(e.GetPosition()), Velocity: decodeVec(e.GetVelocity()),
		Visible: e.GetVisible(), Alive: e.GetAlive(), Stats: e.GetStats(),
	}
}

// encodePlan takes a plan that has passed CheckPlan.
func encodePlan(bot uint64, plan *play.Plan) *pb.Plan {
	encoded := &pb.Plan{Bot: bot, Wake: uint32(plan.Wake), Steps: make([]*pb.Step, len(plan.Steps))}
	for i, step := range plan.Steps {
		s := reuse(&encoded.Steps[i])
		s.Ticks, s.Buttons, s.AimError = int32(step.Ticks), uint32(step.Buttons), step.Aim.Error
		encodeVec(reuse(&s.Move), step.Move)
		switch step.Aim.Mode {
		case play.AtTarget:
			s.Aim = &pb.Step_AimTarget{AimTarget: uint32(step.Aim.Target)}
		case play.AtPoint:
			aim := &pb.Step_AimPoint{}
			encodeVec(reuse(&aim.AimPoint), step.Aim.Point)
			s.Aim = aim
		}
	}
	return encoded
}

// DecodePlan fills into with a plan, which has yet to be checked.
func DecodePlan(into *play.Plan, plan *pb.Plan) {
	into.Wake, into.Steps = play.Events(plan.Wake), into.Steps[:0]
	for _, s := range plan.Steps {
		step := play.Step{
			Ticks: int(s.Ticks), Move: decodeVec(s.Move), Buttons: play.Buttons(s.Buttons),
			Aim: play.Aim{Error: s.AimError},
		}
		switch aim := s.Aim.(type) {
		case *pb.Step_AimTarget:
			step.Aim.Mode, step.Aim.Target = play.AtTarget, play.EntityID(aim.AimTarget)
		case *pb.Step_AimPoint:
			step.Aim.Mode, step.Aim.Point = play.AtPoint, decodeVec(aim.AimPoint)
		}
		into.Steps = append(into.Steps, step)
	}
}

func encodeVec(into *pb.Vec, v play.Vec) { into.X, into.Y, into.Z = v.X, v.Y, v.Z }

func decodeVec(v *pb.Vec) play.Vec { return play.Vec{X: v.GetX(), Y: v.GetY(), Z: v.GetZ()} }

// EncodeSchema returns the schema as a message.
func EncodeSchema(s play.Schema) *pb.Schema {
	return &pb.Schema{
		Game: s.Game, HasX: s.Dimensions.X, HasY: s.Dimensions.Y, HasZ: s.Dimensions.Z,
		Buttons: s.Buttons, Stats: s.Stats, Events: s.Events, Kinds: s.Kinds,
	}
}

func decodeSchema(s *pb.Schema) play.Schema {
	return play.Schema{
		Game: s.GetGame(), Dimensions: play.Dimensions{X: s.GetHasX(), Y: s.GetHasY(), Z: s.GetHasZ()},
		Buttons: s.GetButtons(), Stats: s.GetStats(), Events: s.GetEvents(), Kinds: s.GetKinds(),
	}
}

// reuse returns the message at a place, making one if there is none.
func reuse[M any](place **M) *M {
	if *place == nil {
		*place = new(M)
	}
	return *place
}

// resize keeps the messages beyond the slice's length, for reuse.
func resize[M any](messages []*M, n int) []*M { return slices.Grow(messages[:0], n)[:n] }
