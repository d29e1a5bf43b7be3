package story

import "time"

// A Pairing matches corrections with the samples of one metric that describe them. A game may give either first.
type Pairing struct {
	// The last to come, at a time, was a correction that is bare or a sample that is early, unless it found its pair.
	at          time.Duration
	bare, early bool
	value       float64
}

// Sample reports whether a sample is of the last correction. If not, it is held for the next.
func (p *Pairing) Sample(at time.Duration, value float64) bool {
	paired := p.bare && p.reaches(at)
	*p = Pairing{at: at, early: !paired, value: value}
	return paired
}

// Correction gives the sample that came before a correction, or else 0.
func (p *Pairing) Correction(at time.Duration) (value float64) {
	paired := p.early && p.reaches(at)
	if paired {
		value = p.value
	}
	*p = Pairing{at: at, bare: !paired}
	return value
}

// reaches allows for the real clock, on which a program's lines are stamped one by one.
func (p *Pairing) reaches(at time.Duration) bool { return at >= p.at && at-p.at < 10*time.Millisecond }
