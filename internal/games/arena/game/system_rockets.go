package game

// flyRockets moves each rocket, and bursts it on whatever it meets. Rockets
// live in the server's present, so nothing is rewound for them.
func flyRockets(w *World) {
	for e := w.rules.Solids(); e < len(w.identity); e++ {
		if w.identity[e].Kind != Rocket {
			continue
		}
		body, flight := &w.body[e], &w.rocket[e]
		path := rayBetween(body.Position, body.Position.Add(w.rules.travel(body.Velocity)))
		impact := Trace(w.rules, path, w.identity[e].Team, frameAt(w, w.Tick))
		body.Position = path.point(impact.distance)
		flight.fuse--
		if flight.fuse == 0 || impact.distance < path.length {
			burst(w, Entity(e))
		}
	}
}

// burst hurts and throws enemies, less the further away they are. It throws
// the rocket's owner too, unhurt.
func burst(w *World, rocket Entity) {
	centre := w.body[rocket].Position
	for e := range players(w) {
		pose := &frameAt(w, w.Tick)[e]
		away, enemy := pose.Centre().Sub(centre), pose.Team != w.identity[rocket].Team
		if !away.within(blastRadius) || pose.Shielded || !enemy && e != w.rocket[rocket].owner {
			continue
		}
		distance := int64(max(away.length(), 1))
		force := blastRadius - distance
		blow := harm{victim: e, knockback: away.Scale(blastKnockback*force, blastRadius*distance)}
		if enemy {
			blow.damage = int16(blastDamage * force / blastRadius)
		}
		w.harms = append(w.harms, blow)
	}
	queueSpark(w, centre)
	w.identity[rocket].Doomed = true
}
