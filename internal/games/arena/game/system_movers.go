package game

// moveDoor raises the door while a player or the payload is near it.
func moveDoor(w *World) {
	if !w.rules.terrain.furnished {
		return
	}
	wanted := w.body[payloadEntity].Position.within(doorSenses)
	for e := range players(w) {
		wanted = wanted || w.body[e].Position.within(doorSenses) && alive(w, e)
	}
	door := &w.body[doorEntity]
	switch {
	case wanted && door.Position.Z < doorHeight:
		door.Velocity.Z = doorSpeed
	case !wanted && door.Position.Z > 0:
		door.Velocity.Z = -doorSpeed
	default:
		door.Velocity.Z = 0
	}
	door.Position.Z = max(0, min(door.Position.Z+w.rules.perTick(door.Velocity.Z), doorHeight))
}

func movePlatform(w *World) {
	if !w.rules.terrain.furnished {
		return
	}
	platform, next := &w.body[platformEntity], w.rules.platformAt(w.Tick)
	platform.Velocity = next.Sub(platform.Position).Scale(1<<20, w.rules.tickFraction)
	platform.Position = next
}

// movePayload rolls the payload on while the attackers around it outnumber the defenders.
func movePayload(w *World) {
	if !w.rules.terrain.furnished {
		return
	}
	payload, attackers := &w.body[payloadEntity], w.identity[payloadEntity].Team
	advantage := int32(0)
	for e := range players(w) {
		if w.body[e].Position.Sub(payload.Position).within(escortRange) && alive(w, e) {
			advantage += forward(w.identity[e].Team) * forward(attackers)
		}
	}
	payload.Velocity = Vec{}
	if advantage > 0 {
		payload.Velocity.X = forward(attackers) * payloadSpeed
	}
	payload.Position = payload.Position.Add(w.rules.travel(payload.Velocity))
}
