# loadbot's kit for GDScript, which `loadbot init --kit godot` writes.
# Turn on the project setting application/run/flush_stdout_on_print.
#
#     var kit = preload("loadbot.gd").new()
#     for bot in kit.update():                    # each frame, on a server too
#         players.append(Player.new(bot))         # which connects to bot.host and bot.port
#
#     bot.joined()                                # once it is in the game
#     bot.count("corrections")
#     if bot.stopped:
#         disconnect_from_server()
#         bot.left()
#
# Outside loadbot it does nothing. Plans could make an aimbot of it, so it does nothing
# in a release export either, unless the export preset has the custom feature "loadbot".
#
# What Godot 3 and 4 name differently is called by name, so that either can parse this.

# Whether loadbot started this process, and the build includes the kit.
var active: bool = (
	(OS.is_debug_build() or OS.has_feature("loadbot"))
	and (OS.has_environment("LOADBOT_BOT") or OS.has_environment("LOADBOT_SERVER_NUMBER"))
)
# Takes the samples that belong to no bot.
var process: Reporter

var _output: Output
var _holds_many := int(OS.get_environment("LOADBOT_BOTS_PER_PROCESS")) > 1
var _closed := false
var _bots := {}
var _input: LineReader


func _init() -> void:
	_output = Output.new(active)
	process = Reporter.new(_output, {})


# Prints the samples that are due, and returns the bots that should start now. Call it each frame.
func update() -> Array:
	var started := []
	if not active:
		return started
	_output.print_batches()
	if not _holds_many and not _closed and OS.has_environment("LOADBOT_BOT"):
		_closed = true
		var order := {"start": _variable("BOT"), "address": _variable("ADDRESS"), "seed": _variable("BOT_SEED")}
		_start(order, started)
	if _input == null and (_holds_many or _output.has_asked):
		_input = LineReader.new()
	if _input != null:
		for line in _input.take():
			_obey(line, started)
	return started


# Whether every bot has left and no more will come, so that a client may quit.
func is_finished() -> bool:
	if not _closed:
		return false
	for bot in _bots.values():
		if not (bot as Bot).gone:
			return false
	return true


# For a server: takes the samples of the player whom it sees at this HOST:PORT. Keep one for each.
func peer(address: String) -> Reporter:
	return Reporter.new(_output, {"peer": address})


# An entry of options.vars, or "".
func get_var(name: String) -> String:
	return _variable("VAR_" + name.to_upper())


func _variable(name: String) -> String:
	return OS.get_environment("LOADBOT_" + name) if active else ""


func _start(order: Dictionary, started: Array) -> void:
	var bot := Bot.new()
	bot.begin(_output, order)
	# Told any later, an earlier life's end would be taken for this one's.
	if _bots.has(bot.number):
		(_bots[bot.number] as Bot).left()
	_bots[bot.number] = bot
	started.append(bot)


func _obey(line: String, started: Array) -> void:
	if line == LineReader.END:
		_close()
		return
	var order: Dictionary = _output.parse(line)
	var bot: Bot = _bots.get(int(order.get("stop", order.get("bot", _variable("BOT")))))
	if order.has("start"):
		_start(order, started)
	elif order.has("stop") and bot != null:
		bot.stopped = true
	elif order.has("plan") and bot != null:
		bot.follow(order["plan"])


func _close() -> void:
	if _holds_many:
		_closed = true
		for bot in _bots.values():
			(bot as Bot).stopped = true


# Takes samples. The profile must declare each metric.
class Reporter:
	# Of a bot: whether it should disconnect, and then call left.
	var stopped := false
	var _output: Output
	var _owner: Dictionary
	var _series := {}

	func _init(output: Output = null, owner := {}) -> void:
		_output = output
		_owner = owner

	# Adds to a counter. Add 0 once, to show that a count of none is real.
	func count(metric: String, n := 1, cause := "") -> void:
		_add(metric, cause, 1.0 * n, true) # Godot 3 would convert it to single precision.

	# Adds a sample to a distribution, or a reading to a gauge, in the metric's unit.
	func observe(metric: String, value: float, cause := "") -> void:
		_add(metric, cause, value, false)

	func _add(metric: String, cause: String, value: float, summed: bool) -> void:
		if stopped or not _output.active:
			return
		var key := str(summed, " ", metric, " ", cause)
		if not _series.has(key):
			_series[key] = Series.new(weakref(self), _owned({"metric": metric, "cause": cause}), summed)
		_output.add(_series[key], value)

	func _owned(line: Dictionary) -> Dictionary:
		for key in _owner:
			line[key] = _owner[key]
		return line


# One life of one bot.
class Bot extends Reporter:
	const EVENTS_MAX := 256

	# Counts from 0, across all processes.
	var number: int
	# Where to connect: the near end of this bot's own link.
	var address: String
	var host: String
	var port: int
	# Seed the bot's randomness with this, so that runs repeat.
	var random_seed: int
	var gone := false

	var _login := {}
	var _steps := []
	var _wake := []
	var _held := {"ticks": 0, "move": [0.0, 0.0, 0.0], "buttons": []}
	var _ticks_left := 0
	var _asking := false
	var _events := []

	func begin(output: Output, order: Dictionary) -> void:
		number = int(order["start"])
		address = order["address"]
		random_seed = int(order["seed"])
		var colon := address.rfind(":")
		host = address.substr(0, colon).lstrip("[").rstrip("]")
		port = int(address.substr(colon + 1))
		_output = output
		_owner = {"bot": number}
		for part in ["data", "saved"]:
			for key in order.get(part, {}):
				_login[_variable_name(part + "_" + key)] = order[part][key]

	# A column of the bot's row of data, or "".
	func data(column: String) -> String:
		return _look_up("data_" + column)

	# A value that the bot's setup saved, or "".
	func saved(name: String) -> String:
		return _look_up("saved_" + name)

	# Tells that the bot is in the game.
	func joined() -> void:
		_say({"joined": number})

	# Leads the bot's link to the server that its own matchmaking found.
	func connect_to(server: String) -> void:
		_say({"connect": server})

	# Tells that the bot has gone. Unless it was stopped, it counts as dropped.
	func left() -> void:
		if gone:
			return
		for series in _series.values():
			var _had_any := _output.print_series(series)
		gone = true
		stopped = true
		_output.print_line(_owned({"left": number}))

	# Adds one of the schema's events to the next view. Its other may be null.
	func event(kind: String, other = null, value := 0.0) -> void:
		if _events.size() < EVENTS_MAX:
			_events.append({"kind": kind, "other": other, "value": value})

	# Tells where the player is after a snapshot, so that its story can be played back. It has "position", and perhaps
	# "from" (before the snapshot), "server" (after the input taken "ago" ms before), "team" and "others". Positions are arrays.
	func track(places: Dictionary) -> void:
		_say({"track": places})

	# With options.plans, gives the keys to hold for one tick: "move", "buttons" and perhaps "aim".
	# When it needs a new plan it calls the player's method of this name, which returns a view.
	func next_step(player: Object, look: String) -> Dictionary:
		if _ticks_left == 0 and _steps.size() > 0:
			_held = _steps.pop_front()
			_ticks_left = int(_held["ticks"])
		_ticks_left = int(max(_ticks_left - 1, 0))
		if not _asking and (_ticks_left == 0 and _steps.size() == 0 or _is_woken()):
			var view: Dictionary = player.call(look)
			view["events"] = _events
			_events = []
			_asking = true
			_output.has_asked = true
			_say({"view": view})
		return _held

	func follow(plan: Dictionary) -> void:
		_steps = plan["steps"]
		_wake = plan["wake"]
		_ticks_left = 0
		_asking = false

	func _is_woken() -> bool:
		for each in _events:
			if _wake.has(each["kind"]):
				return true
		return false

	func _say(line: Dictionary) -> void:
		if not stopped:
			_output.print_line(_owned(line))

	func _look_up(name: String) -> String:
		return _login.get(_variable_name(name), OS.get_environment(_variable_name(name)))

	static func _variable_name(name: String) -> String:
		var result := "LOADBOT_"
		for letter in name:
			result += letter if ("_" + letter as String).is_valid_identifier() else "_"
		return result.to_upper()


# The samples of one metric, cause and owner.
class Series:
	var reporter: WeakRef
	var line: Dictionary
	var summed: bool
	var values := []
	# When its batch is printed, or below 0 if it is not gathering one.
	var due := -1

	func _init(of: WeakRef, head: Dictionary, is_summed: bool) -> void:
		reporter = of
		line = head
		summed = is_summed


# Standard output. A rare sample is printed at once, and frequent ones in batches.
class Output:
	const BATCH_MILLISECONDS := 100
	const VALUES_MAX := 128
	const VALUE_MAX := 2147483647

	var active: bool
	var has_asked := false
	var _is_godot_3: bool = Engine.get_version_info()["major"] == 3
	var _json: Object = Engine.get_singleton("JSON") if _is_godot_3 else ClassDB.call("instantiate", "JSON")
	# Not the frames' deltas, which Engine.time_scale slows or stops.
	var _clock: Object = Engine.get_singleton("OS" if _is_godot_3 else "Time")
	var _gathering := []

	func _init(is_active: bool) -> void:
		active = is_active

	func parse(text: String) -> Dictionary:
		if _is_godot_3:
			return (_json.call("parse", text) as Object).get("result")
		return _json.call("parse_string", text)

	func print_line(line: Dictionary) -> void:
		print(_json.call("print" if _is_godot_3 else "stringify", line))

	func add(series: Series, value: float) -> void:
		# loadbot rejects a whole line for one bad value, so a doubtful one goes alone.
		var total: float = value + (series.values[0] if series.summed and series.values.size() > 0 else 0.0)
		var doubtful := not (value >= 0 and total <= VALUE_MAX)
		if doubtful:
			var _had_any := print_series(series)
		if series.summed and series.values.size() > 0:
			series.values[0] = total
		elif is_nan(value) or is_inf(value):
			series.values.append(null)
		else:
			series.values.append(value)
		if doubtful or series.due < 0 or series.values.size() == VALUES_MAX:
			var _had_any := print_series(series)
		if series.due < 0:
			_gather(series)

	func print_batches() -> void:
		var now: int = _clock.call("get_ticks_msec")
		while _gathering.size() > 0 and (_gathering[0] as Series).due <= now:
			var series: Series = _gathering.pop_front()
			series.due = -1
			if print_series(series):
				_gather(series)

	# Returns whether it had anything.
	func print_series(series: Series) -> bool:
		var reporter: Object = series.reporter.get_ref()
		var any: bool = series.values.size() > 0 and (reporter == null or not reporter.get("stopped"))
		if any:
			series.line["values"] = series.values
			print_line(series.line)
		series.values = []
		return any

	func _gather(series: Series) -> void:
		series.due = _clock.call("get_ticks_msec") + BATCH_MILLISECONDS
		_gathering.append(series)


# Standard input. Godot 3 cannot read it, so a thread has a shell fetch what has come.
class LineReader:
	const END := ""
	const FETCH := ["-c", "dd bs=65536 count=1 | base64"]
	# A fetch starts programs, so lines are left to gather for this long.
	const REST_MILLISECONDS := 10

	var _is_godot_3: bool = Engine.get_version_info()["major"] == 3
	var _thread := Thread.new()
	var _mutex := Mutex.new()
	var _lines := []

	func _init() -> void:
		var _error = _thread.callv("start", [self, "_read"] if _is_godot_3 else [get("_read")])

	func take() -> Array:
		_mutex.lock()
		var lines := _lines
		_lines = []
		_mutex.unlock()
		if lines.has(END):
			var _result = _thread.wait_to_finish()
		return lines

	func _read(_unused = null) -> void:
		var line := Marshalls.base64_to_raw("")
		var bytes := _fetch()
		while bytes.size() > 0:
			for byte in bytes:
				if byte == 10:
					_add(line.get_string_from_utf8())
					line.resize(0)
				else:
					line.append(byte)
			OS.delay_msec(REST_MILLISECONDS)
			bytes = _fetch()
		_add(END)

	func _fetch() -> Array:
		var printed := []
		var _status = OS.callv("execute", ["sh", FETCH, true, printed] if _is_godot_3 else ["sh", FETCH, printed])
		var text: String = printed[0] if printed.size() > 0 else ""
		return Array(Marshalls.base64_to_raw(text.replace("\n", ""))) if text != "" else []

	func _add(line: String) -> void:
		_mutex.lock()
		_lines.append(line)
		_mutex.unlock()
