package explain

import "time"

// pairReach allows for the real clock, on which a program's lines are stamped one by one.
const pairReach = 10 * time.Millisecond

// A pairing matches corrections in turn with the samples of one metric. A game may give either first, and several at once.
type pairing struct {
	// As of a time, some of the last corrections are bare, or else some samples are early.
	at    time.Duration
	bare  int
	early []float64
}

// sample gives the place of a sample's correction, counted back from 1 for the last. That is 0 if it is yet to come.
func (p *pairing) sample(at time.Duration, value float64) (back int) {
	p.advance(at)
	if p.bare == 0 {
		p.early = append(p.early, value)
		return 0
	}
	p.bare--
	return p.bare + 1
}

// correction gives the sample that came before a correction, or else 0.
func (p *pairing) correction(at time.Duration) (value float64) {
	p.advance(at)
	if len(p.early) == 0 {
		p.bare++
		return 0
	}
	value, p.early = p.early[0], p.early[1:]
	return value
}

// advance forgets what has waited too long.
func (p *pairing) advance(at time.Duration) {
	if (at - p.at).Abs() >= pairReach {
		*p = pairing{}
	}
	p.at = at
}
