package bots

import (
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

const (
	ringStart = 32
	// unackedMax keeps sequence numbers of 16 bits unambiguous.
	unackedMax = 8000
)

// A Prediction is one input and what the client expects of it.
type Prediction[Input any, State comparable] struct {
	Input Input
	// State is the predicted state after the input has run.
	State State
	Taken time.Duration
}

// A Correction tells how a snapshot changed the predicted present.
type Correction[State comparable] struct {
	Before, After State
	// Replayed is how many inputs were run again.
	Replayed int
}

// A Predictor runs a client's inputs ahead of the server, keeps them until
// they are acknowledged, and replays them when the server disagrees.
type Predictor[Input any, State comparable] struct {
	step               func(seq int64, state *State, input *Input)
	window, redundancy int64

	// ring holds the predictions from oldest to newest. Its length is a power
	// of two, and it grows so as to keep all from acked on.
	ring           []Prediction[Input, State]
	oldest, newest int64
	// acked is the last input that the server has dealt with. It passes
	// newest when the server has guessed inputs that the client has yet to make.
	acked int64
	// first is the oldest input that may still be sent, and unsent the oldest
	// that never was.
	first, unsent int64
	present       State
}

// NewPredictor returns a predictor whose first input will be numbered first.
// It calls step to run an input on a state, also when it replays.
func NewPredictor[Input any, State comparable](
	client driver.ClientSettings, first int64, start State, step func(seq int64, state *State, input *Input),
) *Predictor[Input, State] {
	p := &Predictor[Input, State]{
		step: step, window: int64(client.Window), redundancy: int64(client.Redundancy),
		ring:   make([]Prediction[Input, State], ringStart),
		oldest: first - 1, newest: first - 1, acked: first - 1, first: first, unsent: first,
		present: start,
	}
	p.slot(p.newest).State = start
	return p
}

func (p *Predictor[Input, State]) slot(seq int64) *Prediction[Input, State] {
	return &p.ring[seq&int64(len(p.ring)-1)]
}

// Present is the state after the newest input. The caller must not change it.
func (p *Predictor[Input, State]) Present() *State { return &p.present }

// Newest is the number of the last input that was made.
func (p *Predictor[Input, State]) Newest() int64 { return p.newest }

// At returns the prediction for an input, or nil if the input is yet to be
// made, or was acknowledged long ago. It is valid until the next Predict.
func (p *Predictor[Input, State]) At(seq int64) *Prediction[Input, State] {
	if seq < p.oldest || seq > p.newest {
		return nil
	}
	return p.slot(seq)
}

// Full reports that the server is so far behind that no input may be made.
func (p *Predictor[Input, State]) Full() bool { return p.newest-p.acked >= unackedMax }

// Predict runs the next input and keeps it.
func (p *Predictor[Input, State]) Predict(now time.Duration, input Input) *Prediction[Input, State] {
	// What is still to be sent must be kept too, even if its turn has passed.
	if max(p.newest-p.acked+ringStart/2, p.newest-p.unsent+1, p.redundancy-1) >= int64(len(p.ring)) {
		p.grow()
	}
	p.newest++
	p.oldest = max(p.oldest, p.newest-int64(len(p.ring))+1)
	next := p.slot(p.newest)
	next.Input, next.Taken = input, now
	if p.newest > p.acked {
		p.step(p.newest, &p.present, &next.Input)
	}
	next.State = p.present
	return next
}

func (p *Predictor[Input, State]) grow() {
	grown := make([]Prediction[Input, State], 2*len(p.ring))
	for seq := p.oldest; seq <= p.newest; seq++ {
		grown[seq&int64(len(grown)-1)] = *p.slot(seq)
	}
	p.ring = grown
}

// Window returns the inputs to put in the next packet, first to last, and
// notes that they were sent. They are the newest that the server has not
// acknowledged, or with redundancy the last few.
func (p *Predictor[Input, State]) Window() (first, last int64) {
	if p.redundancy > 0 {
		// A frame of many steps must not lose inputs before the link can.
		first = min(p.newest-p.redundancy+1, p.unsent)
	} else {
		// An input goes out once even if its turn has passed: how late it
		// comes tells the pacer how far behind the client is.
		first = max(min(p.acked+1, p.unsent), p.newest-p.window+1)
	}
	p.unsent = p.newest + 1
	return max(first, p.first, p.oldest), p.newest
}

// Mispredicted reports whether Reconcile would correct the client.
func (p *Predictor[Input, State]) Mispredicted(ack int64, confirmed State) bool {
	return ack >= p.acked && p.slot(min(ack, p.newest)).State != confirmed
}

// Reconcile takes the server's state after the input ack. If the client had
// predicted another, it replays the later inputs from the server's, and
// returns true. An ack older than an earlier one changes nothing.
func (p *Predictor[Input, State]) Reconcile(ack int64, confirmed State) (Correction[State], bool) {
	wrong := p.Mispredicted(ack, confirmed)
	p.acked = max(p.acked, ack)
	if !wrong {
		return Correction[State]{}, false
	}
	base := min(ack, p.newest)
	before := p.present
	p.present, p.slot(base).State = confirmed, confirmed
	for seq := base + 1; seq <= p.newest; seq++ {
		replayed := p.slot(seq)
		p.step(seq, &p.present, &replayed.Input)
		replayed.State = p.present
	}
	return Correction[State]{Before: before, After: p.present, Replayed: int(p.newest - base)}, true
}

// Restart is for a resync, in which the server agrees to start afresh with the
// next input. Earlier inputs are sent no more.
func (p *Predictor[Input, State]) Restart() {
	p.acked = min(p.acked, p.newest)
	p.first = p.newest + 1
}

// skipTo gives up all inputs, and numbers the next one after seq.
func (p *Predictor[Input, State]) skipTo(seq int64) {
	p.oldest, p.newest, p.acked, p.first, p.unsent = seq, seq, seq, seq+1, seq+1
}
