package builtin

import (
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
)

// A kit is what a skirmisher found in the game's schema, and when to use it.
type kit struct {
	fire, jump, reload, hook   play.Buttons
	rocket, dash, shield, heal ability
	health, ammo               int
	spawned, died, hurt        play.Events
	// alarms are the events that start a fight.
	alarms play.Events
	// automatic is true where a held trigger keeps firing, which is assumed
	// of a game with magazines to reload.
	automatic bool
	sideOn    bool
}

// An ability is a button with a cooldown.
type ability struct {
	button   play.Buttons
	cooldown int
}

func newKit(game play.Schema, abilities bool) *kit {
	k := &kit{
		fire: game.Button("fire"), jump: game.Button("jump"), reload: game.Button("reload"),
		health: game.Stat("health"), ammo: game.Stat("ammo"),
		spawned: game.Event("spawned"), died: game.Event("died"), hurt: game.Event("hurt"),
		alarms: game.Event("hurt", "enemy_seen"), sideOn: !game.Dimensions.Y,
	}
	k.automatic = k.reload != 0
	if abilities {
		find := func(name string) ability { return ability{game.Button(name), game.Stat(name + "_cooldown")} }
		k.rocket, k.dash, k.shield, k.heal = find("rocket"), find("dash"), find("shield"), find("heal")
		k.hook = game.Button("hook")
	}
	return k
}

// ready returns the ability's button, unless it is cooling down.
func (a ability) ready(view *play.View) play.Buttons {
	if left, _ := view.Self.Stat(a.cooldown); left > (view.Start - view.Time).Seconds() {
		return 0
	}
	return a.button
}

// choose picks the buttons of one plan: those to tap and those to hold.
func (k *kit) choose(rng *rand.Rand, view *play.View, foe *play.Entity, blocked bool) (tapped, held play.Buttons) {
	const lowHealth, lowAmmo = 120, 10
	maybe := func(chance float64, button play.Buttons) play.Buttons {
		if rng.Float64() < chance {
			return button
		}
		return 0
	}
	if blocked {
		tapped |= k.jump
	}
	if k.sideOn {
		tapped |= maybe(0.4, k.jump)
		held |= maybe(0.35, k.hook)
	}
	if health, known := view.Self.Stat(k.health); known && health < lowHealth {
		tapped |= maybe(0.6, k.heal.ready(view))
	}
	if view.Happened(k.hurt) {
		tapped |= maybe(0.3, k.shield.ready(view))
	}
	tapped |= maybe(0.1, k.dash.ready(view))
	if foe != nil {
		tapped |= maybe(0.25, k.rocket.ready(view)) | maybe(0.1, k.jump)
	} else if ammo, known := view.Self.Stat(k.ammo); known && ammo < lowAmmo {
		tapped |= k.reload
	}
	return tapped, held
}

// buttonsAt gives the buttons of one beat of a plan. The first beat has none, so
// that a button chosen twice running is pressed twice.
func (k *kit) buttonsAt(beat int, tapped, held play.Buttons) play.Buttons {
	switch beat {
	case 0:
		return 0
	case 1:
		return tapped | held
	}
	return held
}

// trigger holds fire where that keeps firing, and elsewhere pumps it.
func (k *kit) trigger(beat int) play.Buttons {
	if k.automatic || beat%2 == 1 {
		return k.fire
	}
	return 0
}
