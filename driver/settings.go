package driver

import "time"

// Pacer names a way of steering a client's lead on the server.
type Pacer string

// The pacers.
const (
	Fixed    Pacer = "fixed"
	Decay    Pacer = "decay"
	Adaptive Pacer = "adaptive"
)

// ClientSettings is a group's client block, checked and with its defaults.
type ClientSettings struct {
	Timeout time.Duration `key:"timeout" default:"5s" min:"1ms" help:"How long a bot may hear nothing from its server before it counts as dropped. A driver may bring its own default."`
	Pacer   Pacer         `key:"pacer" default:"decay" choices:"fixed,decay,adaptive" help:"How a bot chooses its time dilation, and so how far it runs ahead of the server."`
	// MaxDilation is a share: 0.05 is 5%.
	MaxDilation float64 `key:"max_dilation" form:"share" default:"5%" max:"50%" help:"The most by which a bot may run faster or slower than the server."`
	BufferDecay float64 `key:"buffer_decay" default:"2" min:"0" max:"1000" help:"How fast the target size of the input buffer shrinks while no input is missing, in inputs a second."`
	MinBuffer   int     `key:"min_buffer" form:"ticks" default:"1" min:"0" max:"1024" help:"The smallest target size of the input buffer, in inputs."`
	MaxBuffer   int     `key:"max_buffer" form:"ticks" default:"8" min:"0" max:"1024" help:"The largest target size of the input buffer, in inputs."`
	// Without StartLead, the server runs the first input as it arrives.
	StartLead  bool `key:"start_lead" default:"true" help:"Start ahead of the server by half the round trip and min_buffer ticks."`
	Window     int  `key:"window" default:"64" min:"1" max:"1024" help:"The most unacknowledged inputs in a packet."`
	Redundancy int  `key:"redundancy" default:"0" min:"0" max:"1024" help:"Above 0, each packet carries only this many of the newest inputs, and window is not used."`
	// Frame is the time between rendered frames. At 0, each step is a frame.
	Frame         time.Duration `key:"render_rate" form:"rate" help:"A bot's frames a second, from 1Hz to 1000Hz. By default it is the tick rate. At 30Hz, a 60Hz game runs two steps in each frame."`
	Interpolation time.Duration `key:"interpolation" default:"100ms" max:"1m" help:"How far behind the newest snapshot other players are drawn."`
	// ClockDrift is a share: 2e-4 is 200 ppm.
	ClockDrift          float64       `key:"clock_drift" form:"drift" default:"0ppm" min:"-100000ppm" max:"100000ppm" help:"How much too fast a bot's clock runs. Negative is too slow."`
	PredictImpactsBelow time.Duration `key:"predict_impacts_below" default:"220ms" help:"The round trip above which a bot predicts no hits."`
	// Tolerance is in metres.
	Tolerance float64 `key:"tolerance" form:"distance" default:"1mm" min:"0mm" max:"1000m" help:"A prediction that misses by no more than this distance is not a correction. The arena always compares exactly."`
	Pause     Pause   `key:"pause" default:"{}" help:"Freezes a bot now and then, as a loading screen would."`
}

// Pause freezes a bot now and then, as a loading screen or a collector would.
type Pause struct {
	For   time.Duration `key:"for" default:"0s" help:"The length of a pause. At 0 there are none."`
	Every time.Duration `key:"every" default:"0s" help:"The time from one pause to the next, which must be longer than a pause. At 0 there is only one."`
	At    time.Duration `key:"at" default:"0s" help:"When the first pause begins. At 0, each bot draws a random time up to pause.every."`
}

// Starved names what a server does for a player whose input is missing.
type Starved string

// The answers to a missing input.
const (
	Repeat Starved = "repeat"
	Wait   Starved = "wait"
)

// ServerSettings is a profile's server block, checked and with its defaults.
type ServerSettings struct {
	MaxPlayers    int           `key:"max_players" default:"10000" min:"1" max:"100000000" help:"The most players that loadbot serve admits."`
	Tick          time.Duration `key:"tick" form:"tick" default:"60Hz" help:"The tick, as a rate such as 60Hz, or as a length from 1ms to 1s."`
	SnapshotEvery int           `key:"snapshot_every" form:"ticks" default:"3" min:"1" max:"1000" help:"Ticks from one snapshot to the next."`
	MatchSize     int           `key:"match_size" default:"12" min:"1" max:"200000" help:"Players in a match."`
	Map           string        `key:"map" form:"word" default:"arena" help:"The arena's map. The default has walls and cover. The other, named open, is flat and endless, and its players pass through each other."`
	Starved       Starved       `key:"starved" default:"repeat" choices:"repeat,wait" help:"Whether the server repeats the last input or waits, when a player's next input is missing."`
	MaxQueue      int           `key:"max_queue" default:"60" min:"1" max:"1024" help:"The most inputs that wait for one player."`
	Timeout       time.Duration `key:"timeout" default:"5s" min:"1ms" help:"The silence after which the server drops a player."`
	MaxRewind     time.Duration `key:"max_rewind" default:"350ms" max:"1m" help:"How far back a shot may be judged."`
	Extrapolate   bool          `key:"extrapolate" default:"true" help:"A bot whose view is older than max_rewind guesses where its targets are."`
	Damage        bool          `key:"damage" default:"true" help:"When false, hits count but nobody dies."`
}
