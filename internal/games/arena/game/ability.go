package game

import "time"

// An Ability is a row of Abilities. Its button, timers, prediction, rollback
// and encoding all follow from the row, so a new one needs no netcode.
type Ability struct {
	Name            string
	cooldown, lasts time.Duration

	// begin, if set, changes the user's body as the ability starts.
	begin func(Body, Input) Body
	// While it lasts, the user keeps their speed, or takes no harm.
	coasts, protects bool

	// waitsForServer opts out of prediction: the ability starts only when
	// Outside.Granted says so.
	waitsForServer bool
	// What the server does as it starts.
	launchesRocket bool
	heals          int16
}

// Abilities lists what every player can do.
var Abilities = [...]Ability{
	{Name: "rocket", cooldown: 6 * time.Second, launchesRocket: true},
	{Name: "dash", cooldown: 4 * time.Second, lasts: 200 * time.Millisecond, begin: dash, coasts: true},
	{Name: "shield", cooldown: 8 * time.Second, lasts: 750 * time.Millisecond, protects: true},
	{Name: "heal", cooldown: 12 * time.Second, waitsForServer: true, heals: 80},
}

// AbilityCount is the length of Abilities.
const AbilityCount = len(Abilities)

// dash throws the player the way that they move, or else the way that they face.
func dash(body Body, input Input) Body {
	const dashSpeed = 16 * Metre
	way := input.Yaw
	if input.Throttle > 0 {
		way = Angle(input.Heading) << 8
	}
	body.Velocity = level(way, dashSpeed)
	return body
}

// Shielded reports whether an ability keeps the player from harm.
func (g Gear) Shielded() bool {
	for i := range Abilities {
		if Abilities[i].protects && g.Abilities[i].Active > 0 {
			return true
		}
	}
	return false
}

// stepAbilities runs the timers and starts the abilities that are called for.
func stepAbilities(r *Rules, a *Avatar, input *Input, granted Buttons) (began Buttons, coasting bool) {
	for i := range Abilities {
		ability, timers, button := &Abilities[i], &a.Abilities[i], AbilityButton(i)
		if *timers == (AbilityTimers{}) && (input.Buttons|granted)&button == 0 {
			continue
		}
		*timers = AbilityTimers{countDown(timers.Cooldown), countDown(timers.Active)}
		called := input.Buttons
		if ability.waitsForServer {
			called = granted
		}
		if called&button != 0 && timers.Cooldown == 0 {
			*timers = r.abilityTimes[i]
			began |= button
			if ability.begin != nil {
				a.Body = ability.begin(a.Body, *input)
			}
		}
		coasting = coasting || ability.coasts && timers.Active > 0
	}
	return began, coasting
}

func countDown(ticks uint16) uint16 { return ticks - min(ticks, 1) }
