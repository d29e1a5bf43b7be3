# The server runs one input a tick for each player. When one has not come in
# time it repeats the last, and the client, which predicted otherwise, is corrected.
extends MainLoop

const Kit := preload("loadbot.gd")
const Rules := preload("rules.gd")
const MAX_PLAYERS := 1000


class Player:
	# Godot 3.2 does not look for types in the outer class.
	const Reporter := preload("loadbot.gd").Reporter

	var reporter: Reporter
	var position := Vector2()
	var input := Rules.STAND
	# The sequences that it ran last, and that it has heard of last.
	var ran := 0
	var newest := 0
	# The inputs that wait, by sequence, and when each arrived.
	var queue := {}
	var arrivals := {}
	var starved := 0

	func receive(sequence: int, inputs: PoolByteArray, now: int) -> void:
		if newest == 0:
			ran = sequence - 1
		for number in range(max(max(ran, newest), sequence - inputs.size()) + 1, sequence + 1):
			queue[number] = inputs[inputs.size() - 1 - sequence + number]
			arrivals[number] = now
		newest = int(max(newest, sequence))

	func tick(now: int) -> void:
		ran += 1
		reporter.count("player_ticks")
		if queue.has(ran):
			input = queue[ran]
			reporter.observe("input_queue_delay", (now - arrivals[ran]) / 1000.0)
			var _erased := queue.erase(ran) and arrivals.erase(ran)
		else:
			starved += 1
			reporter.count("inputs_repeated")
		position = Rules.walk(position, input)


var kit := Kit.new()
var enet := NetworkedMultiplayerENet.new()
var players := {}
var due := 0


func _initialize() -> void:
	enet.set_bind_ip(OS.get_environment("LOADBOT_HOST"))
	enet.server_relay = false
	enet.transfer_mode = NetworkedMultiplayerPeer.TRANSFER_MODE_UNRELIABLE
	if enet.create_server(int(OS.get_environment("LOADBOT_PORT")), MAX_PLAYERS) == OK:
		var _error := enet.connect("peer_disconnected", self, "remove_player")
		kit.process.count("inputs_repeated", 0)
		print("listening")
	due = OS.get_ticks_usec()


# Godot quits when this returns true.
func _idle(_delta: float) -> bool:
	if enet.get_connection_status() != NetworkedMultiplayerPeer.CONNECTION_CONNECTED:
		return true
	var _bots := kit.update()
	var now := OS.get_ticks_usec()
	enet.poll()
	while enet.get_available_packet_count() > 0:
		var player := player_of(enet.get_packet_peer())
		var message: Array = enet.get_var()
		if player:
			player.receive(message[0], message[1], now)
	while now >= due:
		due += Rules.TICK_USEC
		for id in players:
			tick(id, players[id], now)
	return false


# A player is seated by its first input, and never again once it has gone.
func player_of(id: int) -> Player:
	if not players.has(id) and enet.get_peer_port(id) != 0:
		var player := Player.new()
		# loadbot knows which of its bots has this address.
		player.reporter = kit.peer("%s:%d" % [enet.get_peer_address(id), enet.get_peer_port(id)])
		players[id] = player
	return players.get(id)


func remove_player(id: int) -> void:
	var _erased := players.erase(id)


func tick(id: int, player: Player, now: int) -> void:
	player.tick(now)
	if player.ran % Rules.SNAPSHOT_EVERY == 0:
		enet.set_target_peer(id)
		var _error := enet.put_var([player.ran, player.position, player.newest - player.ran, player.starved])
