# Plays the part that conformance_test.go describes.
extends SceneTree

const Kit := preload("loadbot.gd")

var kit := Kit.new()
var bots := []


func _initialize() -> void:
	Engine.time_scale = 0.0 # A game may pause so.
	kit.process.count("launches")
	kit.peer("127.0.0.1:9").observe("delay", 2.5)


func _idle(_delta: float) -> bool:
	for bot in kit.update():
		begin(bot)
		bots.append(bot)
	for bot in bots.duplicate():
		tick(bot)
	if kit.is_finished() or not kit.active:
		quit()
	return false


func begin(bot: Kit.Bot) -> void:
	bot.count("port", bot.port, bot.host)
	bot.count("seed", bot.random_seed, bot.data("user name") + bot.saved("ticket"))
	bot.count("observed", 0)
	for i in 1000:
		bot.count("counted")
		bot.observe("observed", NAN if i == 500 else 0.5)
	bot.connect_to("127.0.0.1:7")
	bot.track({"position": [1, 2], "from": [3, 4], "ago": 50, "others": [{"id": 7}]})
	bot.joined()


func look() -> Dictionary:
	return {"self": {"id": 1, "position": [1.5, -2], "stats": {"health": 80}}, "others": [{"id": 4000000000, "alive": false}]}


func tick(bot: Kit.Bot) -> void:
	if bot.stopped:
		bot.count("late")
		bot.left()
		bots.erase(bot)
		return
	if kit.get_var("plans") != "yes":
		return
	var step := bot.next_step(self, "look")
	if step.move[0] > 0:
		bot.observe("moved", step.move[0])
	if step.has("aim"):
		bot.observe("aimed", (step.aim.target if step.aim.has("target") else step.aim.point[2]) + step.aim.error)
	if "hurt" in step.buttons:
		bot.event("hurt", 7, 20)
	if "quit" in step.buttons:
		bot.left()
	if "crash" in step.buttons:
		bot.count("last_words")
		var _error := OS.kill(OS.get_process_id())
