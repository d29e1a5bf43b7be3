package game

// grantAbilities decides on the abilities that wait for the server.
func grantAbilities(w *World) {
	for i := range Abilities {
		if !Abilities[i].waitsForServer {
			continue
		}
		for e := range players(w) {
			for c := range commands(w, e) {
				called := w.control[e].Commands[c].Input.Buttons & AbilityButton(i)
				if called != 0 && w.gear[e].Abilities[i].Cooldown == 0 && alive(w, e) {
					w.pending[e].Granted |= called
				}
			}
		}
	}
}

// movePlayers runs each player's commands, and notes what acted on them.
func movePlayers(w *World) {
	others := frameAt(w, w.Tick-1)
	for e := range players(w) {
		for c := range commands(w, e) {
			command, avatar := &w.control[e].Commands[c], Avatar{w.body[e], w.gear[e]}
			command.Outside, w.pending[e] = w.pending[e], Outside{}
			command.Outside.Tick = w.Tick
			if command.Outside.Fate == Spawns {
				w.identity[e].Life = nextLife(w.identity[e])
			} else if !avatar.Dead {
				command.Outside.Push = Repel(w.rules, e, avatar.Body, others)
			}
			command.acted = Step(w.rules, int(e-firstPlayer), &avatar, &command.Input, &command.Outside)
			command.from, command.Verdict = avatar.Position, Verdict{}
			w.body[e], w.gear[e], w.control[e].facing = avatar.Body, avatar.Gear, command.Input.Yaw
		}
	}
}

// castAbilities does the server's part of the abilities that began.
func castAbilities(w *World) {
	for e := range players(w) {
		for c := range commands(w, e) {
			command := &w.control[e].Commands[c]
			for i := 0; i < AbilityCount && command.acted > Fire; i++ {
				if command.acted&AbilityButton(i) == 0 {
					continue
				}
				if Abilities[i].heals > 0 {
					w.harms = append(w.harms, harm{victim: e, damage: -Abilities[i].heals})
				}
				if Abilities[i].launchesRocket {
					launchRocket(w, e, ShotFrom(command.from, command.Input.Aim))
				}
			}
		}
	}
}

// launchRocket replaces the owner's last rocket, which has long since burst.
func launchRocket(w *World, owner Entity, path Ray) {
	e := owner + Entity(w.rules.Seats)
	create(w, e, Rocket, w.identity[owner].Team, Body{Position: path.Origin, Velocity: path.direction.Scale(rocketSpeed, unit)})
	w.rocket[e] = rocket{owner: owner, fuse: w.rules.rocketFuse}
}
