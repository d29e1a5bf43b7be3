package game

import (
	"math"
	"slices"
	"testing"
	"time"
)

var usual = Settings{Tick: time.Second / 60, Seats: 2, Map: Arena, MaxRewind: 350 * time.Millisecond, Damage: true}

// A testMatch is a full world whose players each run one input a tick.
type testMatch struct {
	*World
	inputs []Input
}

func newTestMatch(settings Settings) *testMatch {
	m := &testMatch{NewWorld(NewRules(settings), 2*RewindTicksMax), make([]Input, settings.Seats)}
	for seat := range settings.Seats {
		m.Join(seat)
	}
	return m
}

func onOpenMap() *testMatch {
	settings := usual
	settings.Map = Open
	return newTestMatch(settings)
}

func (m *testMatch) run(ticks int) {
	for range ticks {
		m.Tick++
		for seat, input := range m.inputs {
			control := m.Control(seat)
			control.Commands[0].Input, control.Count = input, 1
		}
		for _, system := range Systems {
			system.Run(m.World)
		}
	}
}

// once holds more buttons for one tick, and returns the verdict of any shot.
func (m *testMatch) once(seat int, buttons Buttons) Verdict {
	m.inputs[seat].Buttons |= buttons
	m.run(1)
	m.inputs[seat].Buttons &^= buttons
	return m.Control(seat).Commands[0].Verdict
}

func (m *testMatch) place(seat int, x, y int32) {
	m.body[PlayerAt(seat)].Position = Vec{X: x * Metre, Y: y * Metre}
}

func (m *testMatch) health(seat int) int16 { return m.vitals[PlayerAt(seat)].health }

func ability(name string) Buttons {
	return AbilityButton(slices.IndexFunc(Abilities[:], func(a Ability) bool { return a.Name == name }))
}

var (
	east  = Keys{Throttle: FullThrottle}
	north = Keys{Heading: 64, Throttle: FullThrottle}
)

func TestSineIsWithinAUnit(t *testing.T) {
	for a := range 1 << 16 {
		if got, want := sine(Angle(a)), unit*math.Sin(float64(a)*math.Pi/(1<<15)); math.Abs(float64(got)-want) > 1 {
			t.Fatalf("sine(%d) = %d, want %.1f", a, got, want)
		}
	}
}

func TestPlayersRunAsFarAtAnyTick(t *testing.T) {
	for _, tick := range []time.Duration{4 * time.Millisecond, 7 * time.Millisecond, time.Second / 60, 50 * time.Millisecond} {
		m := newTestMatch(Settings{Tick: tick, Seats: 1, Map: Open})
		m.inputs[0].Keys = north
		m.run(int(10 * time.Second / tick))
		if metres := float64(m.Avatar(0).Position.Y) / Metre; math.Abs(metres-54.7) > 1.3 {
			t.Errorf("at a tick of %v, 10 s of running went %.1f m", tick, metres)
		}
		m.inputs[0].Keys = Keys{}
		m.run(int(time.Second / tick))
		if m.Avatar(0).Velocity != (Vec{}) {
			t.Errorf("at a tick of %v, friction left the velocity %v", tick, m.Avatar(0).Velocity)
		}
	}
}

func TestJumpRisesAndLands(t *testing.T) {
	m := onOpenMap()
	m.once(0, Jump)
	m.run(20)
	if m.Avatar(0).Position.Z < Metre || m.Avatar(0).Grounded {
		t.Errorf("at the top of a jump the body is %+v", m.Avatar(0).Body)
	}
	m.run(25)
	if m.Avatar(0).Position.Z != 0 || !m.Avatar(0).Grounded {
		t.Errorf("after a jump the body is %+v", m.Avatar(0).Body)
	}
}

func TestWallsAndPlayersBlockButNotOnTheOpenMap(t *testing.T) {
	for name, c := range map[string]struct {
		match          *testMatch
		y, least, most int32
	}{
		"wall":   {newTestMatch(usual), 5, -20, -19},
		"player": {newTestMatch(usual), -10, -21, -20},
		"open":   {onOpenMap(), -10, -15, -12},
	} {
		c.match.place(0, -24, c.y)
		c.match.place(1, -20, -10)
		c.match.inputs[0].Keys = east
		c.match.run(120)
		if x := c.match.Avatar(0).Position.X; x < c.least*Metre || x > c.most*Metre {
			t.Errorf("%s: the runner got to x = %.2f m", name, float64(x)/Metre)
		}
	}
}

func TestDoorOpensForAPlayerAndClosesAgain(t *testing.T) {
	m := newTestMatch(usual)
	m.place(0, -8, 0)
	m.inputs[0].Keys = east
	m.run(100)
	if m.body[doorEntity].Position.Z != doorHeight || m.Avatar(0).Position.X < 0 {
		t.Errorf("the door is at %v with the player at %v", m.body[doorEntity].Position, m.Avatar(0).Position)
	}
	m.run(120)
	if m.body[doorEntity].Position.Z != 0 {
		t.Errorf("the door stayed at %v", m.body[doorEntity].Position)
	}
}

func TestPlatformCarriesAPlayer(t *testing.T) {
	m := newTestMatch(usual)
	m.body[PlayerAt(0)].Position = m.body[platformEntity].Position
	start := m.Avatar(0).Position
	m.run(120)
	if got, want := m.Avatar(0).Position, m.body[platformEntity].Position.Add(Vec{Z: platformTop}); got != want || got.X == start.X {
		t.Errorf("the player went from %v to %v, want %v", start, got, want)
	}
}

func TestEscortedPayloadArrivesAndTheRoundRestarts(t *testing.T) {
	m := newTestMatch(usual)
	m.run(60)
	if x := m.body[payloadEntity].Position.X; x != -payloadReach {
		t.Fatalf("with no escort the payload rolled to %d", x)
	}
	for ticks := 0; m.round.number == 0; ticks++ {
		m.body[PlayerAt(0)].Position = m.body[payloadEntity].Position.Add(Vec{X: -2 * Metre})
		m.run(1)
		if ticks > 20*60 {
			t.Fatalf("the payload got only to %v", m.body[payloadEntity].Position)
		}
	}
	if m.identity[payloadEntity].Team != 2 || m.Avatar(0) != NewAvatar(m.rules, 0) {
		t.Errorf("in the next round team %d attacks, and the escort is %+v", m.identity[payloadEntity].Team, m.Avatar(0))
	}
	m.run(int(m.rules.roundTime))
	if m.round.number != 2 {
		t.Errorf("when time ran out, the round was %d", m.round.number)
	}
}

func TestShotsKillAndTheDeadRespawn(t *testing.T) {
	m := onOpenMap()
	m.inputs[0].Buttons = Fire
	m.run(9*6 + 2)
	if m.health(1) != 0 || !m.Avatar(1).Dead || m.Avatar(0).Ammo != Magazine-10 {
		t.Fatalf("after 10 shots the victim has %d health, and the shooter %d rounds", m.health(1), m.Avatar(0).Ammo)
	}
	m.run(70)
	if m.Avatar(0).Ammo != 0 || m.Avatar(0).Reloading == 0 {
		t.Errorf("after 20 shots the shooter's gear is %+v", m.Avatar(0).Gear)
	}
	m.inputs[0].Buttons = 0
	m.run(110)
	if m.health(1) != FullHealth || m.Avatar(1).Dead || m.Avatar(0).Ammo != Magazine {
		t.Errorf("3 s later the victim has %d health, and the shooter %d rounds", m.health(1), m.Avatar(0).Ammo)
	}
}

func TestRewindIsClampedWhateverTheClientClaims(t *testing.T) {
	for _, c := range []struct {
		ticksAgo int64
		want     Verdict
	}{
		{18, Verdict{Outcome: Hit, Victim: PlayerAt(1), Rewind: 18 * MomentsPerTick}},
		{30, Verdict{Outcome: Missed, Rewind: 21 * MomentsPerTick, Clamped: true}},
		{-500, Verdict{Outcome: Missed}},
	} {
		// The target stands in the line of fire only around the time claimed.
		m := onOpenMap()
		m.place(1, 10, -5)
		m.inputs[1].Keys = north
		for m.Avatar(1).Position.Y < 0 {
			m.run(1)
		}
		seen := m.Tick
		m.run(int(max(c.ticksAgo, 18)) - 1)
		if c.ticksAgo < 0 {
			seen = m.Tick - c.ticksAgo
		}
		m.inputs[0].Claim = Claim{Made: true, Seen: uint32(MomentOf(seen)) % (1 << SeenBits), Target: Nobody}
		if got := m.once(0, Fire); got != c.want {
			t.Errorf("%d ticks ago: the verdict is %+v, want %+v", c.ticksAgo, got, c.want)
		}
	}
}

func TestShooterIsFavouredUnlessTheShieldBeganFirst(t *testing.T) {
	same := onOpenMap()
	same.run(1)
	same.inputs[1].Buttons = ability("shield")
	if got := same.once(0, Fire).Outcome; got != Hit {
		t.Errorf("against a shield of the same tick, the outcome is %d", got)
	}
	earlier := onOpenMap()
	earlier.once(1, ability("shield"))
	if got := earlier.once(0, Fire).Outcome; got != Mitigated || earlier.health(1) != FullHealth {
		t.Errorf("against an earlier shield, the outcome is %d and health %d", got, earlier.health(1))
	}
}

func TestRocketThrowsAndHurts(t *testing.T) {
	m := onOpenMap()
	start := m.Avatar(1).Position
	m.once(0, ability("rocket"))
	m.run(70)
	if m.health(1) == FullHealth || m.Avatar(1).Position.X <= start.X {
		t.Errorf("after a rocket the victim has %d health at %v", m.health(1), m.Avatar(1).Position)
	}
	if kind := m.identity[PlayerAt(0)+Entity(m.rules.Seats)].Kind; kind != Absent {
		t.Errorf("the rocket is still of kind %d", kind)
	}
}

func TestAbilitiesArePredictedUnlessTheyOptOut(t *testing.T) {
	rules := NewRules(usual)
	for i, a := range Abilities {
		avatar, input := NewAvatar(rules, 0), Input{Keys: Keys{Buttons: AbilityButton(i)}}
		if began := Step(rules, 0, &avatar, &input, &Outside{Tick: 1}) != 0; began == a.waitsForServer {
			t.Errorf("%s: began without the server is %v", a.Name, began)
		}
		m := onOpenMap()
		m.once(0, AbilityButton(i))
		m.once(0, AbilityButton(i))
		if got, want := m.Avatar(0).Abilities[i].Cooldown, rules.abilityTimes[i].Cooldown-1; got != want {
			t.Errorf("%s: a tick after it began, its cooldown is %d, want %d", a.Name, got, want)
		}
	}
}

func TestSparksSpreadOverTicksButDamageDoesNot(t *testing.T) {
	m := newTestMatch(Settings{Tick: usual.Tick, Seats: 12, Map: Open, Damage: true})
	for seat := 0; seat < 12; seat += 2 {
		m.inputs[seat].Buttons = Fire
	}
	m.run(1)
	for seat := 1; seat < 12; seat += 2 {
		if m.health(seat) != FullHealth-shotDamage {
			t.Errorf("seat %d has %d health", seat, m.health(seat))
		}
	}
	if waiting := len(m.sparks.waiting); waiting != 6-sparksPerTick {
		t.Errorf("%d sparks wait, want %d", waiting, 6-sparksPerTick)
	}
	m.run(5)
	if len(m.sparks.waiting) != 0 {
		t.Errorf("%d sparks still wait", len(m.sparks.waiting))
	}
}

func TestTheFurthestPointIsNotNear(t *testing.T) {
	if (Vec{X: math.MinInt32, Y: math.MinInt32}).within(Metre) {
		t.Error("a vector whose square overflows passed for a short one")
	}
}

func TestLengthIsTheRootRoundedDown(t *testing.T) {
	sizes := []int32{0, 1, -1, 2, 3, -4, 1023, -1024, 40_000, -61_441, 2_000_000}
	for _, x := range sizes {
		for _, y := range sizes {
			for _, z := range sizes {
				v := Vec{x, y, z}
				if got, want := v.length(), int32(math.Sqrt(float64(v.square()))); got != want {
					t.Errorf("%v has the length %d, want %d", v, got, want)
				}
			}
		}
	}
}
