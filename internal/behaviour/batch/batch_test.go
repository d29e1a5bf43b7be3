package batch

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
)

// exactly tells 0 from -0, which Atan2 does too.
var exactly = cmp.Options{
	cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }),
}

// Every field has a value of its own, and the view is long enough for lengths of three bytes.
var (
	minusZero = math.Copysign(0, -1)
	asker     = Asker{Bot: 1, Group: 2, Seed: math.MaxUint64}
	fullView  = play.View{
		Time: 3, Start: 7 * 24 * time.Hour, Tick: 5,
		Self: play.Entity{
			ID: 6, Kind: 7, Team: -8, Position: play.Vec{X: 9, Y: 10, Z: 11}, Velocity: play.Vec{X: 0.1, Y: minusZero},
			Visible: true, Stats: slices.Repeat([]float64{0, 12}, 1100),
		},
		Others: slices.Repeat([]play.Entity{{Alive: true}, {Stats: []float64{13}}}, 3),
		Events: []play.Event{{Kind: 14, Time: 15, Other: 16, Value: 17}, {}},
	}
	fullPlan = play.Plan{Wake: 1 << 31, Steps: []play.Step{
		{Ticks: 2, Move: play.Vec{X: 3, Y: minusZero, Z: 5}, Buttons: 6, Aim: play.Aim{Mode: play.AtTarget, Error: 7}},
		{Ticks: 8, Aim: play.Aim{Mode: play.AtPoint, Point: play.Vec{Y: 9}}},
		{Ticks: 10, Aim: play.Aim{Mode: play.AtPoint}},
		{Ticks: 11, Aim: play.Aim{Mode: play.AtTarget, Target: math.MaxUint32}},
		{Ticks: 12},
	}}
)

func TestGeneratedCodeReadsOurRequests(t *testing.T) {
	want := &pb.PlanRequest{Released: []uint64{0, 300}, Questions: []*pb.Question{{
		Bot: 1, Group: 2, Seed: math.MaxUint64,
		View: &pb.View{
			TimeNs: 3, StartNs: int64(7 * 24 * time.Hour), TickNs: 5,
			Me: &pb.Entity{
				Id: 6, Kind: 7, Team: -8, Position: &pb.Vec{X: 9, Y: 10, Z: 11}, Velocity: &pb.Vec{X: 0.1, Y: minusZero},
				Visible: true, Stats: fullView.Self.Stats,
			},
			Others: slices.Repeat([]*pb.Entity{
				{Position: &pb.Vec{}, Velocity: &pb.Vec{}, Alive: true}, {Position: &pb.Vec{}, Velocity: &pb.Vec{}, Stats: []float64{13}},
			}, 3),
			Events: []*pb.Event{{Kind: 14, TimeNs: 15, Other: 16, Value: 17}, {}},
		},
	}}}
	got := &pb.PlanRequest{}
	err := proto.Unmarshal(AppendReleased(AppendReleased(AppendQuestion(nil, asker, &fullView), 0), 300), got)
	if err != nil || !proto.Equal(want, got) {
		t.Errorf("error %v (-want +got):\n%s", err, cmp.Diff(want, got, protocmp.Transform()))
	}
}

func TestViewsArriveUnchanged(t *testing.T) {
	// An empty view shows anything that is left over from the one before.
	views := []*play.View{&fullView, {Others: make([]play.Entity, 2)}, &fullView}
	request := AppendReleased(nil, 9)
	for _, view := range views {
		request = AppendQuestion(request, asker, view)
	}
	var got play.View
	released, err := ReadRequest(request, &got, func(from Asker) error {
		if diff := cmp.Diff(views[0], &got, exactly); diff != "" || from != asker {
			t.Errorf("from %+v (-want +got):\n%s", from, diff)
		}
		views = views[1:]
		return nil
	})
	if err != nil || len(views) > 0 || !slices.Equal(released, []uint64{9}) {
		t.Errorf("error %v, %d views unread, released %v", err, len(views), released)
	}
}

func readPlans(response []byte) (bots []uint64, plans []play.Plan, err error) {
	var plan play.Plan
	err = ReadResponse(response, &plan, func(bot uint64) error {
		bots, plans = append(bots, bot), append(plans, play.Plan{Steps: slices.Clone(plan.Steps), Wake: plan.Wake})
		return nil
	})
	return bots, plans, err
}

func TestPlansArriveUnchanged(t *testing.T) {
	bots, plans, err := readPlans(AppendPlan(AppendPlan(nil, 7, &fullPlan), 0, &play.Plan{}))
	if diff := cmp.Diff([]play.Plan{fullPlan, {}}, plans, exactly); err != nil || diff != "" || !slices.Equal(bots, []uint64{7, 0}) {
		t.Errorf("error %v, bots %v (-want +got):\n%s", err, bots, diff)
	}
}

func TestAResponseThatIsCutShortIsRefused(t *testing.T) {
	whole := AppendPlan(nil, 7, &fullPlan)
	for _, response := range [][]byte{whole[:1], whole[:len(whole)-1], []byte("\x0a\x03\x12\x01\x08")} {
		if _, plans, err := readPlans(response); err == nil || len(plans) > 0 {
			t.Errorf("%x gave %d plans and the error %v", response, len(plans), err)
		}
	}
}

func TestAHugePlanIsNotKept(t *testing.T) {
	_, plans, err := readPlans(AppendPlan(nil, 1, &play.Plan{Steps: make([]play.Step, 10*behaviour.StepsMax)}))
	if err != nil || len(plans[0].Steps) != behaviour.StepsMax+1 {
		t.Errorf("error %v, %d steps", err, len(plans[0].Steps))
	}
}

func TestAFurtherBotAllocatesNothing(t *testing.T) {
	var request, response []byte
	var view play.View
	var plan play.Plan
	allocations := func(bots int) float64 {
		return testing.AllocsPerRun(2, func() {
			request, response = request[:0], response[:0]
			for range bots {
				request, response = AppendQuestion(request, asker, &fullView), AppendPlan(response, 1, &fullPlan)
			}
			_, _ = ReadRequest(request, &view, func(Asker) error { return nil })
			_ = ReadResponse(response, &plan, func(uint64) error { return nil })
		})
	}
	if one, many := allocations(1), allocations(10); many > one {
		t.Errorf("one bot takes %v allocations, and ten take %v", one, many)
	}
}

// FuzzResponse holds that we read what generated code does, from any plugin.
func FuzzResponse(f *testing.F) {
	whole := AppendPlan(nil, 7, &fullPlan)
	f.Add(whole)
	f.Add(whole[:len(whole)-1])
	f.Add(append([]byte("\x7d1234\x73\x08\x01\x74"), whole...))                   // fields of a later version
	f.Add([]byte("\x0a\x13\x12\x0f\x2a\x09\x0912345678\x20\x01\x2a\x00\x08\x05")) // an aim given thrice, and the bot last
	f.Fuzz(func(t *testing.T, response []byte) {
		bots, plans, err := readPlans(response)
		want := &pb.PlanResponse{}
		if (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(response, want) != nil {
			return
		}
		if err != nil || len(plans) != len(want.Plans) {
			t.Fatalf("error %v, %d plans for %d", err, len(plans), len(want.Plans))
		}
		for i, plan := range want.Plans {
			if diff := cmp.Diff(fromGenerated(plan), plans[i], exactly); diff != "" || bots[i] != plan.Bot {
				t.Errorf("bot %d for %d (-generated +ours):\n%s", bots[i], plan.Bot, diff)
			}
		}
	})
}

func fromGenerated(plan *pb.Plan) play.Plan {
	vec := func(v *pb.Vec) play.Vec { return play.Vec{X: v.GetX(), Y: v.GetY(), Z: v.GetZ()} }
	converted := play.Plan{Wake: play.Events(plan.Wake)}
	for _, s := range plan.Steps[:min(len(plan.Steps), behaviour.StepsMax+1)] {
		aim := play.Aim{Target: play.EntityID(s.GetAimTarget()), Point: vec(s.GetAimPoint()), Error: s.AimError}
		switch s.Aim.(type) {
		case *pb.Step_AimTarget:
			aim.Mode = play.AtTarget
		case *pb.Step_AimPoint:
			aim.Mode = play.AtPoint
		}
		converted.Steps = append(converted.Steps, play.Step{Ticks: int(s.Ticks), Move: vec(s.Move), Buttons: play.Buttons(s.Buttons), Aim: aim})
	}
	return converted
}

// FuzzRequest holds that whatever is read can be written and read again.
func FuzzRequest(f *testing.F) {
	f.Add(AppendReleased(AppendQuestion(nil, asker, &play.View{Others: fullView.Others, Events: fullView.Events}), 1))
	f.Fuzz(func(t *testing.T, request []byte) {
		var first, second play.View
		_, _ = ReadRequest(request, &first, func(from Asker) error {
			_, err := ReadRequest(AppendQuestion(nil, from, &first), &second, func(Asker) error { return nil })
			if diff := cmp.Diff(first, second, exactly); err != nil || diff != "" {
				t.Errorf("error %v (-first +second):\n%s", err, diff)
			}
			return nil
		})
	})
}
