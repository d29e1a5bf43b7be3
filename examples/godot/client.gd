# The client plays each bot that loadbot starts: one, or with options.bots_per_process, many.
extends SceneTree

const Kit := preload("loadbot.gd")
const Player := preload("player.gd")

var kit := Kit.new()
var players := []


func _idle(_delta: float) -> bool:
	for bot in kit.update():
		players.append(Player.new(bot, float(kit.get_var("buffer_decay"))))
	for each in players.duplicate():
		var player: Player = each
		var now := OS.get_ticks_usec()
		if player.bot.stopped or player.is_gone():
			player.leave()
			players.erase(player)
		elif now >= player.due:
			player.frame(now)
	if kit.is_finished() or not kit.active:
		quit()
	return false
