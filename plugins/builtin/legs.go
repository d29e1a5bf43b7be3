package builtin

import (
	"math/rand/v2"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
)

// legs takes a skirmisher where it wants to be. It has no map, so it finds a
// wall by getting nowhere, and then tries another way for a while.
type legs struct {
	rng        *rand.Rand
	dimensions play.Dimensions
	objective  int

	// post is how far from the objective it stands in this life, or 0 until it has chosen.
	post float64

	detour      play.Vec
	detourUntil time.Duration
	roam        play.Vec
	roamUntil   time.Duration

	// Where and when it last checked its progress, while travelling.
	travelling bool
	checked    play.Vec
	checkedAt  time.Duration
}

const (
	// Distances in metres.
	escortPost    = 3.2
	nearestCover  = 6
	farthestCover = 14
	elbowRoom     = 3.5
	closeQuarters = 3
	duelDistance  = 10
	leastProgress = 0.8

	progressInterval = 600 * time.Millisecond
)

func (l *legs) forget() { l.travelling, l.detourUntil, l.post = false, 0, 0 }

// blocked reports whether it is getting round something.
func (l *legs) blocked(view *play.View) bool { return view.Time < l.detourUntil }

// steer returns the way to go, and how much to weave from side to side.
func (l *legs) steer(view *play.View, foe *play.Entity) (course play.Vec, sway float64) {
	if l.blocked(view) {
		return l.detour, 0
	}
	course, arrived := l.wish(view, foe)
	room := l.makeRoom(view)
	switch {
	case arrived:
		l.travelling = false
		return course.Scale(0.2).Add(room), 1
	case l.stuck(view):
		l.detour = leftOf(course, l.dimensions).Scale(either(l.rng)).Sub(course.Scale(0.3 * l.rng.Float64())).Unit()
		l.detourUntil = view.Time + l.upTo(1500*time.Millisecond)
		l.travelling, l.roamUntil = false, 0
		return l.detour, 0
	case foe != nil && l.dimensions.Y:
		return course.Add(room), 0.9
	}
	return course.Add(room), 0.2
}

// makeRoom leans away from what is within reach, so that a team around an
// objective does not turn into a scrum.
func (l *legs) makeRoom(view *play.View) (away play.Vec) {
	if l.post == 0 {
		return away
	}
	for i := range view.Others {
		other := &view.Others[i]
		apart := view.Self.Position.Sub(other.Position)
		apart.Z = 0
		if !other.Alive || other.Kind != view.Self.Kind && other.Kind != l.objective {
			continue
		}
		if distance := apart.Length(); distance < elbowRoom {
			away = away.Add(apart.Unit().Scale(elbowRoom - distance))
		}
	}
	return away
}

// choosePost has some escort the objective, and the rest cover them from a distance.
func (l *legs) choosePost() float64 {
	if l.rng.IntN(2) == 0 {
		return escortPost
	}
	return nearestCover + l.rng.Float64()*(farthestCover-nearestCover)
}

// wish heads for the objective, or else an enemy, or else anywhere.
func (l *legs) wish(view *play.View, foe *play.Entity) (course play.Vec, arrived bool) {
	goal := view.Nearest(l.objective)
	if goal != nil && l.post == 0 {
		l.post = l.choosePost()
	}
	reach := l.post
	if goal == nil && foe != nil {
		goal, reach = foe, closeQuarters
		if l.dimensions.Y {
			reach = duelDistance
		}
	}
	if goal == nil {
		goal, reach = view.NearestEnemy(), 0
	}
	if goal != nil {
		if course = heading(view, goal.Position); course != (play.Vec{}) {
			return course, goal.Position.Sub(view.Self.Position).Length() < reach
		}
	}
	if view.Time >= l.roamUntil {
		l.roam = heading(view, view.Self.Position.Add(anyDirection(l.rng, l.dimensions)))
		l.roamUntil = view.Time + l.upTo(5*time.Second)
	}
	return l.roam, false
}

func (l *legs) stuck(view *play.View) bool {
	if l.travelling && view.Time-l.checkedAt < progressInterval {
		return false
	}
	progress := view.Self.Position.Sub(l.checked)
	progress.Z = 0
	stuck := l.travelling && progress.Length() < leastProgress
	l.travelling, l.checked, l.checkedAt = true, view.Self.Position, view.Time
	return stuck
}

// upTo draws a time from a third of most to most.
func (l *legs) upTo(most time.Duration) time.Duration {
	return most/3 + time.Duration(l.rng.Int64N(int64(most-most/3)))
}
