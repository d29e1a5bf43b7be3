package bots

import (
	"cmp"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// Rules are what a [Client] must know of a game.
type Rules[Input, State any] struct {
	Tick time.Duration
	// Input makes one tick's input from the behaviour's current step.
	Input func(*play.Step) Input
	// Step returns the state after an input.
	Step func(State, Input) State
	// Distance is in metres.
	Distance func(a, b State) float64
	// Look, unless nil, sets view.Self from the predicted state, for behaviours that steer by what they see.
	Look func(state State, view *play.View)
	// Position, unless nil, tells where a state has the player, so that a bot's story can be played back. It defaults to what Look says.
	Position func(State) play.Vec
	// Has names the optional fields that the server fills in.
	Has Fields
}

// A Client predicts one player, keeps the server fed with its inputs, and
// measures how that goes. It is a core that knows no packets: its owner hands it
// snapshots, and calls Advance at each Deadline. [NewGame] makes whole bots of it.
type Client[Input, State any] struct {
	Rules[Input, State]
	config driver.BotConfig
	send   func(first int64, inputs []Input)

	// frames is nil until the first snapshot.
	frames  *Accumulator
	pilot   *Pilot
	pacing  pacing
	stall   stall
	tracker play.Tracker
	// team is the player's, when its behaviour last looked.
	team int
	// inputs keeps no states, since every snapshot is replayed.
	inputs  *Predictor[command[Input, State], struct{}]
	window  []Input
	present State

	// latest is the newest snapshot, and heard when it arrived.
	latest Snapshot[State]
	heard  time.Duration
	// counted is how far player_ticks has come.
	counted time.Duration
	// reconciled is the last ack that present took in. While the client is frozen, latest is
	// unread, and cause explains any miss since.
	reconciled int64
	unread     bool
	cause      string
}

// A command is an input, and the state that was first predicted after it.
type command[Input, State any] struct {
	input Input
	first State
}

// NewClient returns a client that has been joining since config.Start. It calls send
// with the window of inputs, which is only valid during the call, and the first one's number.
func NewClient[Input, State any](config driver.BotConfig, rules Rules[Input, State], send func(first int64, inputs []Input)) *Client[Input, State] {
	c := &Client[Input, State]{Rules: rules, config: config, send: send}
	if c.Position == nil && c.Look != nil && config.Track != nil {
		view := new(play.View)
		c.Position = func(state State) play.Vec {
			c.look(state, view)
			return view.Self.Position
		}
	}
	if c.Position != nil {
		c.tracker = play.NewTracker(config.Track)
	}
	return c
}

// Present is the predicted state after the newest input.
func (c *Client[Input, State]) Present() State { return c.present }

// Joined reports whether a snapshot has come.
func (c *Client[Input, State]) Joined() bool { return c.frames != nil }

// LastSnapshot is when the newest one arrived.
func (c *Client[Input, State]) LastSnapshot() time.Duration { return c.heard }

// Deadline is when the next frame is due, which is never before the first snapshot.
func (c *Client[Input, State]) Deadline() time.Duration {
	if !c.Joined() {
		return driver.Never
	}
	return c.frames.Deadline()
}

// Advance runs the frame that is due: it takes inputs, predicts them, and sends the window.
func (c *Client[Input, State]) Advance(now time.Duration) {
	due := c.Deadline()
	if now < due {
		return
	}
	if c.unread {
		c.reconcile(now)
	}
	steps := c.stepsDue(now)
	if steps == 0 && c.pacing.extra == 0 {
		return
	}
	first := c.inputs.Newest() + 1
	for ; steps > 0 && !c.inputs.Full(); steps-- {
		c.takeInput(now)
	}
	if made := c.inputs.Newest() - first + 1; made > 0 {
		c.config.Recorder.Count(metric.InputsSent, due, int(made))
		c.pacing.pacer.Sent(now, first)
		c.trackScreen(now)
	}
	// With nothing new to send, the old inputs may be what the server waits for.
	c.sendWindow(due)
}

func (c *Client[Input, State]) takeInput(now time.Duration) {
	made := &c.inputs.Predict(now, command[Input, State]{input: c.Input(c.pilot.Step(now))}).Input
	if c.inputs.Newest() > c.reconciled {
		c.present = c.Step(c.present, made.input)
	}
	made.first = c.present
}

func (c *Client[Input, State]) sendWindow(due time.Duration) {
	first, last := c.inputs.Window()
	if first > last {
		return
	}
	c.window = c.window[:0]
	for seq := first; seq <= last; seq++ {
		c.window = append(c.window, c.inputs.At(seq).Input.input)
	}
	c.config.Recorder.Observe(metric.InputWindow, due, float64(len(c.window)))
	c.send(first, c.window)
}

// Snapshot takes one that has just arrived, and keeps it. The first joins the
// client, whose inputs go on from its Ack. One that was overtaken is ignored.
func (c *Client[Input, State]) Snapshot(now time.Duration, s Snapshot[State]) {
	if !c.Joined() {
		c.join(now, s)
		return
	}
	c.watchForStall(now, &s)
	if c.isOvertaken(&s) {
		return
	}
	news := progress{turns: s.Ack - c.latest.Ack, repeats: s.Repeated - c.latest.Repeated}
	c.measure(now, &s, news)
	c.latest, c.heard, c.unread = s, now, true
	if c.cause == "" && (news.repeats > 0 || s.Ack > c.inputs.Newest()) {
		c.cause = metric.CauseRepeatedInput
	}
	c.cause = cmp.Or(s.Cause, c.cause)
	for _, event := range s.Events {
		event.Time = now
		c.pilot.Notice(event)
	}
	c.pacing.repeats += news.repeats
	if !c.frames.Paused(now) {
		c.reconcile(now)
		c.pace(now, news)
	}
}

// progress is how far the server's counts have moved since the last snapshot.
type progress struct {
	turns   int64
	repeats int
}

func (c *Client[Input, State]) join(now time.Duration, s Snapshot[State]) {
	c.frames = NewAccumulator(c.config.Client, c.Tick, now, c.config.Seed)
	c.pilot = NewPilot(c.config, c.Tick, func(view *play.View) { c.look(c.present, view) })
	c.inputs = NewPredictor(c.config.Client, s.Ack+1, struct{}{}, func(int64, *struct{}, *command[Input, State]) {})
	c.present, c.latest, c.reconciled, c.heard, c.counted = s.State, s, s.Ack, now, now
	c.stall.heard = now
	c.beginPacing(now)

	recorder := c.config.Recorder
	recorder.Count(metric.Snapshots, now, 1)
	// A count of 0 shows that these are measured.
	recorder.Count(metric.Corrections, now, 0)
	recorder.Count(metric.Resyncs, now, 0)
}

func (c *Client[Input, State]) measure(now time.Duration, s *Snapshot[State], news progress) {
	recorder := c.config.Recorder
	recorder.Count(metric.Snapshots, now, 1)
	recorder.Observe(metric.SnapshotGap, now, metric.Ms(now-c.heard))
	if c.Has&Queued != 0 {
		recorder.Observe(metric.InputQueueDepth, now, float64(s.Queued))
	}
	if c.Has&Repeated != 0 {
		ticks := (now - c.counted + c.Tick/2) / c.Tick
		c.counted += ticks * c.Tick
		recorder.Count(metric.PlayerTicks, now, int(ticks))
		recorder.Count(metric.InputsRepeated, now, news.repeats)
	}
	if c.Has&QueueDelay == 0 || s.QueueDelay < 0 || news.turns == 0 {
		return
	}
	recorder.Observe(metric.InputQueueDelay, now, metric.Ms(s.QueueDelay))
	// After a repeat, the input may have run some ticks before the snapshot was sent.
	if acked := c.inputs.At(s.Ack); acked != nil && news.repeats == 0 {
		recorder.Observe(metric.RTT, now, metric.Ms(max(0, now-acked.Taken-s.QueueDelay)))
	}
}

// reconcile replays from the server's state even if the prediction was close. Otherwise
// rounding errors would add up to a correction, and so would a velocity that Distance does not see.
func (c *Client[Input, State]) reconcile(now time.Duration) {
	s, recorder, newest := &c.latest, c.config.Recorder, c.inputs.Newest()
	for seq := c.reconciled + 1; seq <= min(s.Ack, newest); seq++ {
		if confirmed := c.inputs.At(seq); confirmed != nil {
			recorder.Observe(metric.InputLatency, now, metric.Ms(now-confirmed.Taken))
		}
	}
	if acked := c.inputs.At(s.Ack); acked != nil && s.Ack > c.reconciled && c.tracker.ConfirmedDue(acked.Taken) {
		c.tracker.Confirmed(acked.Taken, c.Position(acked.Input.first), c.Position(s.State))
	}
	c.inputs.Reconcile(s.Ack, struct{}{})

	before := c.present
	c.present = s.State
	for seq := s.Ack + 1; seq <= newest; seq++ {
		c.present = c.Step(c.present, c.inputs.At(seq).Input.input)
	}
	cause := cmp.Or(c.cause, metric.CauseUnexplained)
	c.reconciled, c.unread, c.cause = s.Ack, false, ""

	moved := c.Distance(before, c.present)
	if moved <= c.config.Client.Tolerance { // A distance that is not a number counts.
		return
	}
	recorder.CountCause(metric.Corrections, now, cause, 1)
	recorder.ObserveCause(metric.CorrectionDistance, now, cause, moved)
	recorder.Observe(metric.ReplayDepth, now, float64(max(0, newest-s.Ack)))
	if c.tracker.On() {
		c.tracker.Corrected(now, c.Position(before), c.Position(c.present))
	}
}

func (c *Client[Input, State]) look(state State, view *play.View) {
	view.Self, view.Others = play.Entity{Alive: true, Visible: true}, append(view.Others[:0], c.latest.Others...)
	if c.Look != nil {
		c.Look(state, view)
	}
	c.team = view.Self.Team
}

func (c *Client[Input, State]) trackScreen(now time.Duration) {
	if c.tracker.PredictedDue(now) {
		c.tracker.Predicted(now, c.Position(c.present))
		c.tracker.Others(now, c.team, c.latest.Others)
	}
}
