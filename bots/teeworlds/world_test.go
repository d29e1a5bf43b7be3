package teeworlds

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/snapshot"
	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
	"github.com/loadbot-project/loadbot/driver/play"
)

// snapshotOf takes items as a type, an ID and fields.
func snapshotOf(t *testing.T, items ...[]int32) *snapshot.Snapshot {
	t.Helper()
	part := snapshot.Part{Tick: 1, Base: snapshot.None, Count: 1, Data: wire.AppendInts(nil, 0, int32(len(items)), 0)}
	for _, item := range items {
		part.Data = wire.AppendInts(part.Data, item...)
		for _, field := range item[2:] {
			part.Checksum += field
		}
	}
	s, err := new(snapshot.Decoder).Add(part)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func character(id int32, fields [22]int32) []int32 {
	return append([]int32{int32(snapshot.Character), id}, fields[:]...)
}

func TestViewsAreInMetresWithZUp(t *testing.T) {
	w := world{self: 2, hasTeams: true}
	w.players[7].team = 1
	var events []play.Event
	w.update(ms, snapshotOf(t,
		character(2, [22]int32{1: 64, 2: 320, 3: 256 * 32, 15: 7, 16: 3, 17: 9}),
		character(5, [22]int32{}),
		character(7, [22]int32{1: 96, 4: -256 * 32}),
		[]int32{int32(snapshot.Damage), 1, 0, 0, 2, 0, 1, 2, 0},
	), func(e play.Event) { events = append(events, e) })

	got := play.View{Events: events}
	w.look(&got)
	want := play.View{
		Self: play.Entity{ID: 2, Team: 1, Position: play.Vec{X: 2, Z: -10}, Velocity: play.Vec{X: 50}, Visible: true, Alive: true, Stats: []float64{7, 3, 9}},
		Others: []play.Entity{
			{ID: 5, Team: 1, Visible: true, Alive: true},
			{ID: 7, Team: 2, Position: play.Vec{X: 3}, Velocity: play.Vec{Z: 50}, Visible: true, Alive: true},
		},
		Events: []play.Event{
			{Kind: eventSpawned, Time: ms, Other: 2}, {Kind: eventEnemySeen, Time: ms, Other: 7}, {Kind: eventHurt, Time: ms, Other: 2, Value: 3},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStepsBecomeKeysAndMouse(t *testing.T) {
	var w world
	w.players[0].shown = true
	w.players[1] = player{shown: true, position: play.Vec{X: -3, Z: 4}}
	var c controls
	c.follow(&play.Step{Move: play.Vec{X: -1}, Buttons: buttonFire | buttonHook | buttonJump, Aim: play.Aim{Mode: play.AtTarget, Target: 1}}, 0, &w)
	want := wire.Input{Direction: -1, AimX: -120, AimY: -160, Jump: true, Hook: true, Fire: 1, Weapon: wire.Gun}
	if c.input != want {
		t.Errorf("the input is %+v, want %+v", c.input, want)
	}

	c.follow(&play.Step{Aim: play.Aim{Mode: play.AtTarget, Target: 1000}}, 0, &w)
	if want = (wire.Input{AimX: -120, AimY: -160, Fire: 2, Weapon: wire.Gun}); c.input != want {
		t.Errorf("with the keys up and no such target, the input is %+v, want %+v", c.input, want)
	}

	for range 3 * (clickTicks + 1) {
		c.follow(&play.Step{Buttons: buttonFire}, 0, &w)
	}
	if clicks := (c.input.Fire - 2) / 2; clicks != 3 {
		t.Errorf("a held trigger clicked %d times", clicks)
	}
}
