package game

// Eye returns where a player at the given position sees and shoots from.
func Eye(position Vec) Vec { return position.Add(Vec{Z: eyeHeight}) }

// ShotFrom returns the path of a shot by a player at the given position.
func ShotFrom(position Vec, aim Aim) Ray {
	return Ray{Origin: Eye(position), direction: direction(aim.Yaw, aim.Pitch), length: shotRange}
}

// An Impact is where a ray stops.
type Impact struct {
	// Entity is Nobody when the ray met the terrain, or nothing.
	Entity   Entity
	distance int32
}

// Trace returns the first thing that a shot by a member of team meets among
// the terrain and poses. It passes through team-mates.
func Trace(r *Rules, ray Ray, team uint8, poses []Pose) Impact {
	impact := traceTerrain(r, &ray)
	for e := range poses[:r.Solids()] {
		impact = impact.orNearer(&ray, team, Entity(e), &poses[e])
	}
	return impact
}

func traceTerrain(r *Rules, ray *Ray) Impact {
	reach, bounds := ray.length, ray.bounds()
	if ray.direction.Z < 0 {
		reach = int32(min(int64(reach), int64(ray.Origin.Z)*unit/int64(-ray.direction.Z)))
	}
	for i := range r.terrain.walls {
		wall := &r.terrain.walls[i]
		if !wall.overlaps(&bounds) {
			continue
		}
		if distance, ok := ray.enters(*wall); ok {
			reach = min(reach, distance)
		}
	}
	return Impact{Entity: Nobody, distance: reach}
}

func (i Impact) orNearer(ray *Ray, team uint8, e Entity, pose *Pose) Impact {
	if !pose.Alive || pose.Kind == Player && pose.Team == team {
		return i
	}
	if distance, ok := ray.enters(shapes[pose.Kind].at(pose.Position)); ok && distance < i.distance {
		return Impact{Entity: e, distance: distance}
	}
	return i
}

// Strikes reports whether the ray would hit a player at the given position,
// were nothing in the way.
func Strikes(ray Ray, position Vec) bool {
	distance, ok := ray.enters(shapes[Player].at(position))
	return ok && distance < ray.length
}

// InSight reports whether a player at the given position can see the middle of
// target, past the terrain and the movers that poses begins with.
func InSight(r *Rules, position Vec, target Entity, pose *Pose, poses []Pose) bool {
	eye, centre := Eye(position), pose.Centre()
	if !centre.Sub(eye).within(shotRange) {
		return false
	}
	if !r.terrain.furnished {
		return true
	}
	ray := rayBetween(eye, centre)
	impact := traceTerrain(r, &ray)
	if impact.distance < ray.length && target >= firstPlayer {
		return false
	}
	for mover := range firstPlayer {
		impact = impact.orNearer(&ray, 0, mover, &poses[mover])
	}
	return impact.Entity == target || impact.distance == ray.length
}
