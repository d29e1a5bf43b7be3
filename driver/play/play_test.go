package play

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestNearestEnemy(t *testing.T) {
	view := View{Self: Entity{Team: 1}, Others: []Entity{
		{ID: 1, Team: 1, Position: Vec{X: 1}, Alive: true, Visible: true},
		{ID: 2, Team: 2, Position: Vec{X: 2}, Visible: true},
		{ID: 3, Team: 2, Position: Vec{X: 3}, Alive: true, Visible: true, Kind: 1},
		{ID: 4, Team: 2, Position: Vec{X: 4}, Alive: true},
		{ID: 5, Team: 2, Position: Vec{Y: -9}, Alive: true, Visible: true},
		{ID: 6, Team: 0, Position: Vec{Z: 5}, Alive: true, Visible: true},
	}}
	for _, want := range []EntityID{6, 5, 4} { // in sight before hidden
		if got := view.NearestEnemy(); got == nil || got.ID != want {
			t.Fatalf("got %+v, want %d", got, want)
		}
		view.Others[want-1].Alive = false
	}
	if got := view.NearestEnemy(); got != nil {
		t.Errorf("a friend, the dead or a thing is an enemy: %+v", got)
	}
	if got := view.Nearest(1); got == nil || got.ID != 3 {
		t.Errorf("the nearest thing is %+v", got)
	}
}

func TestNamesThatTheGameLacksDoNothing(t *testing.T) {
	game := Schema{Buttons: []string{"fire", "jump"}, Events: []string{"hurt", "died"}, Stats: []string{"health"}}
	if got := game.Button("jump", "fly"); got != 0b10 {
		t.Errorf("the buttons are %b", got)
	}
	view := View{Self: Entity{Stats: []float64{80}}, Others: []Entity{{}}, Events: []Event{{Kind: 1}}}
	if !view.Happened(game.Event("died")) || view.Happened(game.Event("hurt", "won")) {
		t.Error("only died has happened")
	}
	if health, known := view.Self.Stat(game.Stat("health")); health != 80 || !known {
		t.Errorf("health is %v, %t", health, known)
	}
	if _, known := view.Self.Stat(game.Stat("mana")); known || view.Nearest(game.Kind("flag")) != nil {
		t.Error("it found what the game lacks")
	}
}

func TestDurationsInTicks(t *testing.T) {
	const tick = 7 * time.Millisecond
	for d, want := range map[Duration]int{
		{}: 0, {Time: time.Microsecond}: 1, {Time: 31 * time.Millisecond}: 4, {Time: 32 * time.Millisecond}: 5, {Ticks: 20}: 20,
	} {
		if got := d.InTicks(tick); got != want {
			t.Errorf("%+v is %d ticks, want %d", d, got, want)
		}
	}
	rng, drawn := rand.New(rand.NewPCG(1, 1)), map[int]bool{}
	for range 100 {
		drawn[Range{Low: Duration{Ticks: 2}, High: Duration{Time: 4 * tick}}.Draw(rng, tick)] = true
	}
	if len(drawn) != 3 || !drawn[2] || !drawn[4] {
		t.Errorf("2 to 4 ticks gave %v", drawn)
	}
}
