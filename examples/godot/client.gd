# The client plays the one bot that its environment names or, with
# options.bots_per_process above 1, each that it is told of on standard input.
extends SceneTree

const Player := preload("player.gd")

var players := {}
var reader := Thread.new()


func _initialize() -> void:
	if int(OS.get_environment("LOADBOT_BOTS_PER_PROCESS")) > 1:
		var _error := reader.start(self, "read_orders")
		return
	var bot := int(OS.get_environment("LOADBOT_BOT"))
	players[bot] = Player.new(bot, OS.get_environment("LOADBOT_ADDRESS"), int(OS.get_environment("LOADBOT_BOT_SEED")))


# Godot quits when this returns true.
func _idle(_delta: float) -> bool:
	for bot in players.keys():
		var player: Player = players[bot]
		var now := OS.get_ticks_usec()
		if player.is_gone():
			remove_player(bot)
		elif now >= player.due:
			player.frame(now)
	return players.empty() and not reader.is_active()


func remove_player(bot: int) -> void:
	var player: Player = players.get(bot)
	if player:
		player.leave()
		var _erased := players.erase(bot)


# Godot 3.2 cannot read its standard input, so a shell does. Godot 4 has OS.read_string_from_stdin.
func read_orders(_unused: Object) -> void:
	var line := []
	while OS.execute("sh", ["-c", "read -r line && echo \\$line"], true, line) == 0:
		call_deferred("obey", parse_json(line[0]))


func obey(order: Dictionary) -> void:
	if order.has("start"):
		players[int(order.start)] = Player.new(int(order.start), order.address, int(order.seed))
	elif order.has("stop"):
		remove_player(int(order.stop))
