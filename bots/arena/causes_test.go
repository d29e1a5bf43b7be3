package arena

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

var schema = Client{}.Schema()

// duel seats bot 0 and bot 1 on opposite teams, facing each other, and bot 2 with bot 0.
const duel = `
duration: 12s
behaviour: idle
network: {rtt: 120ms}
server: {map: open}
groups:
  first: {bots: 1, join: {over: 0s}}
  second: {bots: 1, join: {after: 50ms, over: 0s}}
  third: {bots: 1, join: {after: 100ms, over: 0s}}
`

func pressing(buttons ...string) script {
	return func(*play.View) play.Step { return play.Step{Buttons: schema.Button(buttons...)} }
}

func aimAt(seat int) play.Aim {
	return play.Aim{Mode: play.AtTarget, Target: play.EntityID(game.PlayerAt(seat))}
}

// firing aims at bot 1, and holds the trigger from the first second on.
func firing(view *play.View) (step play.Step) {
	step.Aim = aimAt(1)
	if view.Time > time.Second {
		step.Buttons = schema.Button("fire")
	}
	return step
}

// zigzagging reverses along Y as often as it can.
func zigzagging(then script) script {
	way := 1.0
	return func(view *play.View) play.Step {
		step := then(view)
		way = -way
		step.Move.Y, step.Ticks = way, 7
		return step
	}
}

// shuttling runs to and fro between two places along X.
func shuttling(west, east float64) script {
	way := 1.0
	return func(view *play.View) play.Step {
		if x := view.Self.Position.X; x > east {
			way = -1
		} else if x < west {
			way = 1
		}
		return play.Step{Move: play.Vec{X: way}}
	}
}

type causeCase struct {
	cause    string
	scripts  map[int]script
	settings []string
	// also lists the causes that the scenario cannot help producing too.
	also []string
}

func (c causeCase) check(t *testing.T, counter metric.ID) {
	t.Helper()
	o := (&rig{scripts: c.scripts}).play(t, duel, c.settings...).sound()
	definition := metric.Standard()[counter]
	for _, cause := range definition.Causes {
		figure := definition.Name + "{cause=" + cause + "}.count"
		if cause == c.cause {
			o.within(figure, 1, math.Inf(1))
		} else if !slices.Contains(c.also, cause) {
			o.is(figure, 0)
		}
	}
}

const lossyUplink = "network={rtt: 120ms, up: {loss: 20%}}"

func TestEachCauseOfCorrections(t *testing.T) {
	atOwnFeet := func(view *play.View) play.Step {
		below := view.Self.Position.Add(play.Vec{X: 0.5, Z: -2})
		return play.Step{Buttons: schema.Button("rocket"), Aim: play.Aim{Mode: play.AtPoint, Point: below}}
	}
	chasing := func(view *play.View) play.Step {
		return play.Step{Move: view.Nearest(view.Self.Kind).Position.Sub(view.Self.Position)}
	}
	for _, c := range []causeCase{
		{cause: metric.CauseRepeatedInput, scripts: map[int]script{0: zigzagging(pressing())},
			settings: []string{lossyUplink, "client.redundancy=1"}},
		{cause: metric.CauseLostInput, scripts: map[int]script{0: zigzagging(pressing())},
			settings: []string{lossyUplink, "client.redundancy=1", "server.starved=wait", "client.pacer=fixed"}},
		{cause: metric.CauseCollision, scripts: map[int]script{0: shuttling(-20, 20), 1: shuttling(-20, 20), 2: chasing},
			settings: []string{"server.map=arena"}},
		{cause: metric.CauseKnockback, scripts: map[int]script{0: atOwnFeet}},
		{cause: metric.CauseAbility, scripts: map[int]script{0: pressing("heal")}},
		{cause: metric.CauseRespawn, scripts: map[int]script{0: firing}},
		{cause: metric.CauseResync, scripts: map[int]script{0: shuttling(-1000, 1000)},
			settings: []string{"client.pause={at: 3s, for: 1s}"}},
	} {
		t.Run(c.cause, func(t *testing.T) { c.check(t, metric.Corrections) })
	}
}

func TestPredictedAbilitiesNeedNoCorrection(t *testing.T) {
	o := (&rig{scripts: map[int]script{0: zigzagging(pressing("dash", "shield", "jump", "fire", "reload"))}}).play(t, duel).sound()
	o.is("corrections.count", 0)
	o.within("shots.count", 5, 20)
}

// Trouble that changed nothing must not take the blame for a later correction.
func TestCauseIsTheDivergenceAndNotWhatHappenedLately(t *testing.T) {
	r := &rig{scripts: map[int]script{0: firing}}
	o := r.play(t, duel, "groups.second.client.redundancy=1",
		"groups.second.network={rtt: 120ms, events: [{from: 1s, direction: up, loss: 40%}]}").sound()
	o.within("inputs_repeated{group=second}.ratio", 0.3, 0.5)
	o.within("corrections{group=second,cause=respawn}.count", 2, math.Inf(1))
	o.is("corrections{group=second,cause=repeated_input}.count", 0)
}

func TestEachCauseOfDeniedHits(t *testing.T) {
	const harmless = "server.damage=false"
	clamped := []string{harmless, "server.max_rewind=50ms", "server.extrapolate=false"}
	running := func(*play.View) play.Step { return play.Step{Move: play.Vec{Y: 1}} }
	tapping := func(view *play.View) play.Step {
		step := firing(view)
		if view.Time/(250*time.Millisecond)%2 == 0 {
			step.Buttons = 0
		}
		return step
	}
	for _, c := range []causeCase{
		// A lost press also leaves the client wrong about when its weapon is ready.
		{cause: metric.CauseShotLost, scripts: map[int]script{0: tapping},
			settings: []string{harmless, lossyUplink, "client.redundancy=1"}, also: []string{metric.CauseMispredicted}},
		// After an outage, the shooter fires on from where it thinks that it stands.
		{cause: metric.CauseMispredicted, scripts: map[int]script{0: zigzagging(firing)}, settings: []string{
			harmless, "client.redundancy=1", "network={rtt: 120ms, events: [{from: 1s, every: 1s, for: 300ms, direction: up, loss: 100%}]}",
		}, also: []string{metric.CauseShotLost}},
		{cause: metric.CauseRewindClamped, scripts: map[int]script{0: firing, 1: running}, settings: clamped},
		{cause: metric.CauseMitigated, scripts: map[int]script{0: firing, 1: pressing("shield")}, settings: []string{harmless}},
		// The door comes down between the time that the shooter saw and the time that is judged.
		{cause: metric.CauseBlocked, scripts: map[int]script{0: firing, 2: shuttling(-9, -3)},
			settings: append([]string{"server.map=arena"}, clamped...)},
		{cause: metric.CauseAlreadyDead, scripts: map[int]script{0: firing}},
	} {
		t.Run(c.cause, func(t *testing.T) { c.check(t, metric.HitsDenied) })
	}
}

func TestNoImpactIsPredictedOnASlowLink(t *testing.T) {
	o := (&rig{scripts: map[int]script{0: firing}}).play(t, duel, "network={rtt: 230ms}", "server.damage=false")
	o.is("hits_predicted.count", 0)
	o.within("hits_confirmed.count", 50, math.Inf(1))
}

func skirmishIsExplained(t *testing.T, seeds int) {
	t.Helper()
	for n := 1; n <= seeds; n++ {
		o := new(rig).play(t, "bots: 12\nnetwork: bad", seed(n)).sound()
		o.within("corrections.count", 50, math.Inf(1))
		o.within("hits_denied.count", 1, math.Inf(1))
	}
}

func TestSkirmishOnABadLinkIsExplained(t *testing.T) { skirmishIsExplained(t, 3) }

// crooked moves a living player one unit too far on each step.
func crooked(r *game.Rules, seat int, a *game.Avatar, input *game.Input, outside *game.Outside) game.Buttons {
	acted := game.Step(r, seat, a, input, outside)
	if !a.Dead {
		a.Position.X++
	}
	return acted
}

func TestPlantedErrorIsUnexplained(t *testing.T) {
	clean := (&rig{step: crooked}).play(t, plain, "network=perfect")
	clean.within("corrections.ratio", 0.9, 1)
	clean.is("corrections{cause=unexplained}.count", clean.value("corrections.count"))

	// A dead player takes no crooked step, and a wall undoes one.
	busy := (&rig{step: crooked}).play(t, "bots: 12\nnetwork: bad")
	all := busy.value("corrections.count")
	busy.within("corrections{cause=unexplained}.count", 0.95*all, all)
}

// misreading stands for a server with a bug: it acts on other shots than were sent.
func misreading(mistake func(shot *game.Input)) func(*driver.BotConfig) {
	return func(config *driver.BotConfig) {
		send := config.Send
		config.Send = func(packet []byte) {
			var reader wire.InputsReader
			if kind, body, _ := wire.Open(packet); kind == wire.KindInputs && reader.ReadHeader(body, 0, 0) {
				inputs, _ := reader.ReadInputs(nil, math.MinInt32)
				for i := range inputs {
					if inputs[i].Claim.Made {
						mistake(&inputs[i])
					}
				}
				packet = wire.WriteInputs(nil, &reader.InputsHeader, inputs)
			}
			send(packet)
		}
	}
}

func TestPlantedErrorInJudgingShotsIsUnexplained(t *testing.T) {
	running := func(*play.View) play.Step { return play.Step{Move: play.Vec{Y: 1}} }
	for name, mistake := range map[string]func(*game.Input){
		"aims elsewhere":  func(shot *game.Input) { shot.Yaw += 2000 },
		"rewinds too far": func(shot *game.Input) { shot.Claim.Seen -= 6 * game.MomentsPerTick },
		"does not rewind": func(shot *game.Input) { shot.Claim.Seen += 30 * game.MomentsPerTick },
	} {
		t.Run(name, func(t *testing.T) {
			r := &rig{scripts: map[int]script{0: firing, 1: running}, onBot: misreading(mistake)}
			o := r.play(t, duel, "server.damage=false", "duration=4s")
			o.within("hits_denied.count", 10, math.Inf(1))
			o.is("hits_denied{cause=unexplained}.count", o.value("hits_denied.count"))
		})
	}
}
