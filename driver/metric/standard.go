package metric

// The standard metrics. Standard describes each.
const (
	InputQueueDelay ID = iota
	InputQueueDepth
	CorrectionRate
	CorrectionDistance
	ReplayDepth
	InputLatency
	RTT
	SnapshotGap
	JoinTime
	Dilation
	BufferTarget
	InputLead
	Rewind
	InputWindow
	InputSize
	SnapshotSize
	TickTime
	TickLateness
	BotLateness
	PluginCall

	InputsSent
	InputsRun
	InputsRepeated
	InputsLate
	InputsLost
	InputsDiscarded
	FrozenTicks
	PlayerTicks
	Snapshots
	Corrections
	Resyncs
	Shots
	HitsPredicted
	HitsConfirmed
	HitsDenied
	BotsStarted
	BotsJoined
	BotsFailed
	BotsDropped
	MatchTicks
	TickOverruns
	BotFrames
	FramesLate
	Plans
	PlansLate
	PacketsUp
	PacketsDown
	BytesUp
	BytesDown
	PacketsDropped
	PacketsRejected
	JournalOverflow
	TicksMissing
	ServerCPU
	ServerMemory
	Retransmissions
	StreamDelay
	SetupTime
	JoinRetries

	ServerGap
	ClientGap
	DownlinkGap
	Reconnects

	standardCount
)

// The causes of Corrections and CorrectionDistance.
const (
	CauseRepeatedInput = "repeated_input"
	CauseLostInput     = "lost_input"
	CauseCollision     = "collision"
	CauseKnockback     = "knockback"
	CauseAbility       = "ability"
	CauseRespawn       = "respawn"
	CauseResync        = "resync"
	// CauseUnexplained, also a cause of HitsDenied, points to a bug in the driver.
	CauseUnexplained = "unexplained"
)

// The causes of HitsDenied.
const (
	CauseShotLost      = "shot_lost"
	CauseMispredicted  = "mispredicted"
	CauseRewindClamped = "rewind_clamped"
	CauseMitigated     = "mitigated"
	CauseBlocked       = "blocked"
	CauseAlreadyDead   = "already_dead"
)

// The causes of PacketsDropped.
const (
	CauseModel   = "model"
	CauseMachine = "machine"
)

// The causes of TicksMissing.
const (
	CauseServer  = "server"
	CauseNetwork = "network"
	CauseClient  = "client"
	// CauseDropped is for the last ticks of a bot that counts in BotsDropped.
	CauseDropped = "dropped"
)

// The causes of Reconnects.
const (
	// CauseFirst is for the first in a bot's life, such as that from a lobby to its match.
	CauseFirst    = "first"
	CauseRepeated = "repeated"
)

// Wire lists the metrics that the tester takes from the packets of every game. A driver's own metric of the same name takes the place of one.
var Wire = []ID{ServerGap, ClientGap, DownlinkGap, Reconnects}

// The directions of Retransmissions and StreamDelay.
const (
	DirectionUp   = "up"
	DirectionDown = "down"
)

// Standard returns the standard catalogue, indexed by ID.
func Standard() []Definition {
	catalogue := make([]Definition, standardCount)
	for id := range standardCount {
		catalogue[id] = Set{}.Definition(id)
	}
	return catalogue
}

var correctionCauses = []string{
	CauseRepeatedInput, CauseLostInput, CauseCollision, CauseKnockback, CauseAbility, CauseRespawn, CauseResync, CauseUnexplained,
}

var standard = [standardCount]Definition{
	InputQueueDelay:    distribution("input_queue_delay", Milliseconds, "an input's wait at the server, from its first arrival to the tick that runs it"),
	InputQueueDepth:    distribution("input_queue_depth", Inputs, "a player's queue after a tick has taken its input"),
	CorrectionRate:     distribution("correction_rate", PerSecond, "one bot's corrections a second, so p99 is the unluckiest players"),
	CorrectionDistance: distribution("correction_distance", Metres, "how far a correction moved the predicted position").splitBy(correctionCauses...),
	ReplayDepth:        distribution("replay_depth", Ticks, "inputs replayed for a correction"),
	InputLatency:       distribution("input_latency", Milliseconds, "from taking an input to the snapshot that confirms it"),
	RTT:                distribution("rtt", Milliseconds, "a round trip, less the time held at the other end"),
	SnapshotGap:        distribution("snapshot_gap", Milliseconds, "time between snapshots"),
	JoinTime:           distribution("join_time", Milliseconds, "from a bot's first packet to its first snapshot"),
	Dilation:           distribution("dilation", Percent, "how far a bot's step is from the nominal rate, either way"),
	BufferTarget:       distribution("buffer_target", Inputs, "the queue depth that a bot's pacer steers to").fractional(),
	InputLead:          distribution("input_lead", Milliseconds, "from taking an input to the server tick that runs it"),
	Rewind:             distribution("rewind", Milliseconds, "how far back a shot was judged"),
	InputWindow:        distribution("input_window", Inputs, "inputs in a packet"),
	InputSize:          distribution("input_size", Bytes, "the payload of a datagram of inputs"),
	SnapshotSize:       distribution("snapshot_size", Bytes, "the payload of a snapshot's datagram"),
	TickTime:           distribution("tick_time", Milliseconds, "the work of one match's tick").onRealClock(),
	TickLateness:       distribution("tick_lateness", Milliseconds, "how late one match's tick began").onRealClock(),
	BotLateness:        distribution("bot_lateness", Milliseconds, "how late a bot's frame began").onRealClock(),
	PluginCall:         distribution("plugin_call", Milliseconds, "one call to a plugin process").onRealClock(),

	InputsSent:      tally("inputs_sent", "distinct inputs made"),
	InputsRun:       tally("inputs_run", "inputs run as they were made"),
	InputsRepeated:  trouble("inputs_repeated", "player_ticks", "ticks on which the server reused the last input"),
	InputsLate:      trouble("inputs_late", "inputs_sent", "inputs that arrived after their turn"),
	InputsLost:      trouble("inputs_lost", "inputs_sent", "inputs that never arrived"),
	InputsDiscarded: trouble("inputs_discarded", "inputs_sent", "inputs thrown out of the server's queue by max_queue or a resync"),
	FrozenTicks:     trouble("frozen_ticks", "player_ticks", "ticks on which a waiting server did not move a player"),
	PlayerTicks:     tally("player_ticks", "server ticks, counted once for each player in them"),
	Snapshots:       tally("snapshots", "snapshots that a bot applied"),
	Corrections:     trouble("corrections", "snapshots", "snapshots that changed the bot's predicted state").splitBy(correctionCauses...),
	Resyncs:         trouble("resyncs", "", "times that a bot was too far out to dilate and jumped"),
	Shots:           tally("shots", "shots that bots fired"),
	HitsPredicted:   tally("hits_predicted", "shots that looked like a hit to the shooter"),
	HitsConfirmed:   tally("hits_confirmed", "shots that the server counted as a hit").worseWhen(Lower),
	HitsDenied: trouble("hits_denied", "hits_predicted", "shots that looked like a hit and did not count").splitBy(
		CauseShotLost, CauseMispredicted, CauseRewindClamped, CauseMitigated, CauseBlocked, CauseAlreadyDead, CauseUnexplained),
	SetupTime:       distribution("setup_time", Milliseconds, "how long a step of the setup took, queueing included").splitByLabel("step").onRealClock(),
	JoinRetries:     trouble("join_retries", "", "tries to join that failed, and were made again").withOpenCauses(),
	BotsStarted:     tally("bots_started", "attempts to join, rejoins included"),
	BotsJoined:      trouble("bots_joined", "bots_started", "bots that joined").worseWhen(Lower),
	BotsFailed:      trouble("bots_failed", "bots_started", "bots that never got in").withOpenCauses(),
	BotsDropped:     trouble("bots_dropped", "bots_started", "bots that lost the connection").withOpenCauses(),
	MatchTicks:      tally("match_ticks", "ticks whose timing a match reported").onRealClock(),
	TickOverruns:    trouble("tick_overruns", "match_ticks", "ticks that ended after the next one was due").onRealClock(),
	BotFrames:       tally("bot_frames", "times that a bot was due to run").onRealClock(),
	FramesLate:      trouble("frames_late", "bot_frames", "bot frames that began over a tick late").onRealClock(),
	Plans:           tally("plans", "plans that behaviours made"),
	PlansLate:       trouble("plans_late", "plans", "plans that came after they were due").onRealClock(),
	PacketsUp:       tally("packets_up", "datagrams that bots sent"),
	PacketsDown:     tally("packets_down", "datagrams sent to bots"),
	BytesUp:         tally("bytes_up", "payload that bots sent").worseWhen(Higher),
	BytesDown:       tally("bytes_down", "payload sent to bots").worseWhen(Higher),
	PacketsDropped:  trouble("packets_dropped", "", "datagrams dropped by the link model or by this machine").splitBy(CauseModel, CauseMachine),
	PacketsRejected: trouble("packets_rejected", "", "datagrams that arrived and were ignored, such as corrupt ones").withOpenCauses(),
	JournalOverflow: trouble("journal_overflow", "player_ticks", "player ticks whose figures never reached the bot"),
	TicksMissing: trouble("ticks_missing", "", "ticks for which a bot was connected and has no figures, as when it left in a silence").splitBy(
		CauseServer, CauseNetwork, CauseClient, CauseDropped),

	ServerCPU:    gauge("server_cpu", Percent, "the CPU time of a server's processes, as a share of one core").onRealClock(),
	ServerMemory: gauge("server_memory", Bytes, "the resident memory of a server's processes").onRealClock(),

	Retransmissions: trouble("retransmissions", "", "segments that TCP sent again").byDirection(),
	StreamDelay:     distribution("stream_delay", Milliseconds, "from a write entering a connection's link to its leaving it").byDirection(),

	ServerGap:   distribution("server_gap", Milliseconds, "time between the packets that the server sent to one bot, before the link"),
	ClientGap:   distribution("client_gap", Milliseconds, "time between the packets that a bot sent, before the link"),
	DownlinkGap: distribution("downlink_gap", Milliseconds, "time between the packets that reached a bot"),
	Reconnects: trouble("reconnects", "", "times that a bot connected again after its server had closed the connection that carried play").splitBy(
		CauseFirst, CauseRepeated),
}

func (d Definition) byDirection() Definition {
	d.Label = "direction"
	return d.splitBy(DirectionUp, DirectionDown)
}

func gauge(name string, unit Unit, help string) Definition {
	return Definition{Name: name, Kind: Gauge, Unit: unit, Worse: Higher, Help: help}
}

func distribution(name string, unit Unit, help string) Definition {
	whole := unit == Inputs || unit == Ticks || unit == Bytes
	return Definition{Name: name, Kind: Distribution, Unit: unit, Whole: whole, Worse: Higher, Help: help}
}

// tally is a counter of ordinary work, where neither more nor less is worse.
func tally(name, help string) Definition {
	return Definition{Name: name, Kind: Counter, Help: help}
}

// trouble is a counter of things that went wrong.
func trouble(name, base, help string) Definition {
	return Definition{Name: name, Kind: Counter, Base: base, Worse: Higher, Help: help}
}

func (d Definition) fractional() Definition { d.Whole = false; return d }
func (d Definition) splitByLabel(label string) Definition {
	d.Label, d.OpenCauses = label, true
	return d
}
func (d Definition) onRealClock() Definition             { d.RealClock = true; return d }
func (d Definition) withOpenCauses() Definition          { d.OpenCauses = true; return d }
func (d Definition) worseWhen(way Direction) Definition  { d.Worse = way; return d }
func (d Definition) splitBy(causes ...string) Definition { d.Causes = causes; return d }
