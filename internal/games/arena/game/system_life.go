package game

// restartRound begins a new round when the payload arrives or time runs out.
func restartRound(w *World) {
	if !w.rules.terrain.furnished {
		return
	}
	progress := w.body[payloadEntity].Position.X * forward(w.identity[payloadEntity].Team)
	if progress < payloadReach && w.Tick < w.round.endsAt {
		return
	}
	w.round = round{number: w.round.number + 1, endsAt: w.Tick + w.rules.roundTime}
	placePayload(w)
	for e := range players(w) {
		w.vitals[e] = vitals{}
	}
}

func respawnPlayers(w *World) {
	for e := range players(w) {
		v := &w.vitals[e]
		if v.respawnIn = countDown(v.respawnIn); v.health == 0 && v.respawnIn == 0 {
			v.health = FullHealth
			w.pending[e] = Outside{Fate: Spawns}
		}
	}
}

// applyDamage is the one place where health changes and players are thrown.
func applyDamage(w *World) {
	for _, harm := range w.harms {
		e := harm.victim
		if !alive(w, e) {
			continue
		}
		w.pending[e].Knockback = w.pending[e].Knockback.Add(harm.knockback)
		if !w.rules.Damage {
			continue
		}
		v := &w.vitals[e]
		if v.health = max(0, min(v.health-harm.damage, FullHealth)); v.health == 0 {
			v.respawnIn = w.rules.respawnTime
			w.pending[e] = Outside{Fate: Dies}
			if harm.verdict != nil {
				harm.verdict.Fatal = true
			}
		}
	}
	w.harms = w.harms[:0]
}

func destroyDoomed(w *World) {
	for e, id := range w.identity {
		if id.Doomed {
			w.identity[e] = Identity{Life: id.Life}
		}
	}
}
