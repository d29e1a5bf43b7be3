package game

// frameAt returns the poses of the solid entities at a tick within the history.
func frameAt(w *World, tick int64) []Pose {
	solids := len(w.history.swept)
	return w.history.poses[int(tick%w.history.frames)*solids:][:solids]
}

// poseAt rewinds one entity.
func poseAt(w *World, e Entity, then Moment) Pose {
	tick := int64(then / MomentsPerTick)
	pose := frameAt(w, tick)[e]
	pose.Position = Between(&pose, &frameAt(w, tick+1)[e], then%MomentsPerTick, MomentsPerTick)
	return pose
}

// traceSwept is Trace in the past. It rewinds only the entities whose swept
// bounds the ray comes near.
func traceSwept(w *World, ray Ray, team uint8, then Moment) Impact {
	impact := traceTerrain(w.rules, &ray)
	for i := range w.history.swept {
		e, swept := Entity(i), &w.history.swept[i]
		shape := shapes[Player]
		if e < firstPlayer {
			shape = shapes[w.identity[e].Kind]
		}
		positions := swept[0].including(swept[1].min).including(swept[1].max)
		if ray.passesBy(&box{positions.min.Add(shape.min), positions.max.Add(shape.max)}) {
			continue
		}
		pose := poseAt(w, e, then)
		impact = impact.orNearer(&ray, team, e, &pose)
	}
	return impact
}
