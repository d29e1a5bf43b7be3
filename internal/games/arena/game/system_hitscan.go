package game

// recordHistory keeps this tick's poses, and widens the bounds that they sweep.
func recordHistory(w *World) {
	frame := frameAt(w, w.Tick)
	w.Poses(frame)
	newLap := w.Tick%w.history.frames == 0
	for e := range frame {
		swept, position := &w.history.swept[e], frame[e].Position
		if newLap {
			swept[1], swept[0] = swept[0], box{position, position}
		}
		swept[0] = swept[0].including(position)
	}
}

// judgeShots judges each shot in the world as its shooter saw it.
func judgeShots(w *World) {
	for e := range players(w) {
		control := &w.control[e]
		for c := range commands(w, e) {
			command := &control.Commands[c]
			if claim := command.Input.Claim; claim.Made {
				const spare = 32 - SeenBits
				control.viewLag = Moment(int32((uint32(MomentOf(w.Tick))-claim.Seen)<<spare) >> spare)
			}
			if command.acted&Fire != 0 {
				command.Verdict = judge(w, e, command)
			}
		}
	}
}

func judge(w *World, shooter Entity, command *Command) Verdict {
	lag, limit := w.control[shooter].viewLag, w.rules.Moments(w.rules.MaxRewind)
	rewind := max(0, min(lag, limit))
	verdict := Verdict{Outcome: Missed, Rewind: int32(rewind), Clamped: lag > limit}
	then := MomentOf(w.Tick) - rewind
	ray := ShotFrom(command.from, command.Input.Aim)
	impact := traceSwept(w, ray, w.identity[shooter].Team, then)
	if impact.distance < ray.length {
		queueSpark(w, ray.point(impact.distance))
	}

	if victim := impact.Entity; isSeat(w, victim) {
		if verdict.Outcome = outcomeFor(w, victim, then); verdict.Outcome == Hit {
			verdict.Victim = victim
			w.harms = append(w.harms, harm{victim: victim, damage: shotDamage, verdict: &command.Verdict})
		}
	} else if claim := command.Input.Claim; claim.Made && isSeat(w, claim.Target) {
		switch target := poseAt(w, claim.Target, then); {
		case !target.Alive:
			verdict.Outcome = AlreadyDead
		case Strikes(ray, target.Position):
			verdict.Outcome = Blocked
		default:
			verdict.TargetAt = target.Position
		}
	}
	return verdict
}

func isSeat(w *World, e Entity) bool { return e >= firstPlayer && int(e) < w.rules.Solids() }

// outcomeFor favours the shooter: a shield raised in this very tick is too late.
func outcomeFor(w *World, victim Entity, then Moment) ShotOutcome {
	seen := poseAt(w, victim, then)
	switch {
	case !alive(w, victim) || seen.Life != w.identity[victim].Life:
		return AlreadyDead
	case frameAt(w, w.Tick-1)[victim].Shielded || seen.Shielded && then < MomentOf(w.Tick):
		return Mitigated
	default:
		return Hit
	}
}
