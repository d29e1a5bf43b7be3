# One player's client. It wanders, predicts where each input takes it, and runs a
# little fast or slow to keep as many inputs waiting at the server as its buffer says.
# The buffer grows each time that the server goes without, and then decays.
extends Reference

const Kit := preload("loadbot.gd")
const Rules := preload("rules.gd")
const HISTORY := 256
const WINDOW := 32
const MIN_BUFFER := 0.5
const MAX_BUFFER := 10.0
const MAX_DILATION := 0.08
const DILATION_PER_INPUT := 0.03
# A client that is this many inputs off jumps, and then waits to see the effect.
const RESYNC_INPUTS := 8
const RESYNC_REST_USEC := 1000000

var bot: Kit.Bot
# In inputs a second.
var buffer_decay: float
var enet := NetworkedMultiplayerENet.new()
var random := RandomNumberGenerator.new()

var input := Rules.STAND
var hold_ticks := 0
# What was done and predicted on each recent tick, by sequence.
var inputs := []
var predicted := []
var newest := 0
var confirmed := 0

var due := OS.get_ticks_usec()
var buffer := MIN_BUFFER
var dilation := 0.0
var starved := 0
var resync_after := 0


func _init(its_bot: Kit.Bot, decay: float) -> void:
	bot = its_bot
	buffer_decay = decay
	random.seed = bot.random_seed
	for _i in HISTORY:
		inputs.append(Rules.STAND)
		predicted.append(Vector2())
	enet.transfer_mode = NetworkedMultiplayerPeer.TRANSFER_MODE_UNRELIABLE
	var _error := enet.create_client(bot.host, bot.port)
	enet.set_target_peer(NetworkedMultiplayerPeer.TARGET_PEER_SERVER)
	bot.count("corrections", 0)


func is_gone() -> bool:
	return enet.get_connection_status() == NetworkedMultiplayerPeer.CONNECTION_DISCONNECTED


func leave() -> void:
	if not is_gone():
		enet.close_connection(0)
	bot.left()


func frame(now: int) -> void:
	enet.poll()
	if enet.get_connection_status() != NetworkedMultiplayerPeer.CONNECTION_CONNECTED:
		due = now + Rules.TICK_USEC
		return
	while enet.get_available_packet_count() > 0:
		var snapshot: Array = enet.get_var()
		if snapshot[0] > confirmed:
			reconcile(snapshot[0], snapshot[1])
			pace(snapshot[2], snapshot[3], now)
	while now >= due:
		due += int(Rules.TICK_USEC / (1.0 + dilation))
		step()
	var unrun := PoolByteArray()
	for sequence in range(max(confirmed, newest - WINDOW) + 1, newest + 1):
		unrun.append(inputs[sequence % HISTORY])
	var _error := enet.put_var([newest, unrun])


func step() -> void:
	hold_ticks -= 1
	if hold_ticks <= 0 and confirmed > 0:
		input = random.randi_range(0, Rules.INPUTS - 1)
		hold_ticks = random.randi_range(3, 15)
	newest += 1
	inputs[newest % HISTORY] = input
	predicted[newest % HISTORY] = Rules.walk(predicted[(newest - 1) % HISTORY], input)


func reconcile(sequence: int, position: Vector2) -> void:
	if confirmed == 0:
		bot.joined()
	confirmed = sequence
	while newest < sequence:
		due += Rules.TICK_USEC
		step()
	var error := position.distance_to(predicted[sequence % HISTORY])
	var before: Vector2 = predicted[newest % HISTORY]
	if error > 0:
		bot.count("corrections")
		bot.observe("correction_distance", error)
		predicted[sequence % HISTORY] = position
		for later in range(sequence + 1, newest + 1):
			predicted[later % HISTORY] = Rules.walk(predicted[(later - 1) % HISTORY], inputs[later % HISTORY])
	var after: Vector2 = predicted[newest % HISTORY]
	bot.track({
		"position": [after.x, after.y], "from": [before.x, before.y],
		"server": [position.x, position.y], "ago": (newest - sequence) * Rules.TICK_USEC / 1000.0,
	})


func pace(waiting: int, starved_so_far: int, now: int) -> void:
	buffer += 1.0 if starved_so_far > starved else 0.0
	starved = starved_so_far
	buffer -= buffer_decay * Rules.SNAPSHOT_EVERY * Rules.TICK_USEC / 1e6
	buffer = clamp(buffer, MIN_BUFFER, MAX_BUFFER)

	var lacking := buffer - waiting
	dilation = clamp(DILATION_PER_INPUT * lacking, -MAX_DILATION, MAX_DILATION)
	if abs(lacking) > RESYNC_INPUTS + buffer and now >= resync_after:
		due -= int(lacking * Rules.TICK_USEC)
		resync_after = now + RESYNC_REST_USEC

	bot.observe("buffer_target", buffer)
	bot.count("snapshots")
