package play

// Happened reports whether any of the events has happened since the last view.
func (v *View) Happened(events Events) bool {
	for _, event := range v.Events {
		if events.Has(event) {
			return true
		}
	}
	return false
}

// Nearest returns the nearest other entity of a kind, or nil.
func (v *View) Nearest(kind int) *Entity {
	return v.nearest(func(e *Entity) bool { return e.Kind == kind })
}

// NearestEnemy returns the nearest living enemy of the bot's own kind, or nil.
// One in sight comes before any that are hidden.
func (v *View) NearestEnemy() *Entity {
	if seen := v.nearest(func(e *Entity) bool { return e.Visible && v.isEnemy(e) }); seen != nil {
		return seen
	}
	return v.nearest(v.isEnemy)
}

func (v *View) isEnemy(e *Entity) bool {
	return e.Kind == v.Self.Kind && e.Alive && (e.Team == 0 || e.Team != v.Self.Team)
}

func (v *View) nearest(wanted func(*Entity) bool) (nearest *Entity) {
	var least float64
	for i := range v.Others {
		other := &v.Others[i]
		if !wanted(other) {
			continue
		}
		if distance := other.Position.Sub(v.Self.Position).Length(); nearest == nil || distance < least {
			nearest, least = other, distance
		}
	}
	return nearest
}
