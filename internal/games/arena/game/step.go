package game

// An Avatar is the part of a player that their client predicts. Health is not
// in it: that waits for the server.
type Avatar struct {
	Body
	Gear
}

// NewAvatar returns the player of a seat as they spawn.
func NewAvatar(r *Rules, seat int) Avatar {
	return Avatar{Body{Position: r.spawnPoint(seat), Grounded: true}, Gear{Ammo: Magazine}}
}

// Step runs one input of the player in a seat, on the client and on the server
// alike. It returns the buttons that took effect: Fire for a shot, and those
// of the abilities that began.
func Step(r *Rules, seat int, a *Avatar, input *Input, outside *Outside) Buttons {
	switch outside.Fate {
	case Dies:
		a.Velocity, a.Gear = Vec{}, Gear{Dead: true}
	case Spawns:
		*a = NewAvatar(r, seat)
	}
	if a.Dead {
		return 0
	}
	acted, coasting := stepAbilities(r, a, input, outside.Granted)
	if !coasting {
		steer(r, &a.Body, input.Keys)
	}
	a.Velocity = a.Velocity.Add(outside.Knockback)
	move(r, &a.Body, outside)
	return acted | stepWeapon(r, &a.Gear, input.Buttons)
}

func steer(r *Rules, body *Body, keys Keys) {
	var wish Vec
	grip := int32(friction)
	if keys.Throttle > 0 {
		wish = headings[keys.Heading].Scale(RunSpeed*int64(min(keys.Throttle, FullThrottle))/FullThrottle, unit)
		grip = acceleration
	}
	if !body.Grounded {
		grip = airAcceleration
	} else if keys.Buttons&Jump != 0 {
		body.Velocity.Z = jumpSpeed
	}
	change := r.perTick(grip)
	body.Velocity.X = approach(body.Velocity.X, wish.X, change)
	body.Velocity.Y = approach(body.Velocity.Y, wish.Y, change)
}

func approach(value, goal, change int32) int32 { return value + max(-change, min(goal-value, change)) }

func stepWeapon(r *Rules, gear *Gear, held Buttons) Buttons {
	gear.Recoil = countDown(gear.Recoil)
	switch {
	case gear.Reloading > 0:
		gear.Reloading--
		if gear.Reloading == 0 {
			gear.Ammo = Magazine
		}
	case gear.Ammo == 0, held&Reload != 0 && gear.Ammo < Magazine:
		gear.Reloading = r.reloadTime
	case held&Fire != 0 && gear.Recoil == 0:
		gear.Ammo--
		gear.Recoil = r.fireEvery
		return Fire
	}
	return 0
}
