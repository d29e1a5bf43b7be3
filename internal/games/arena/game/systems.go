package game

// A System is one part of a tick.
type System struct {
	Name string
	Run  func(*World)
}

// Systems lists the systems in the order that a tick runs them.
var Systems = [...]System{
	{"round", restartRound},
	{"respawn", respawnPlayers},
	{"door", moveDoor},
	{"platform", movePlatform},
	{"payload", movePayload},
	{"grants", grantAbilities},
	{"movement", movePlayers},
	{"history", recordHistory},
	{"hitscan", judgeShots},
	{"abilities", castAbilities},
	{"rockets", flyRockets},
	{"damage", applyDamage},
	{"impacts", showImpacts},
	{"cleanup", destroyDoomed},
}
