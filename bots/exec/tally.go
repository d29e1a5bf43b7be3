package exec

// lateShare of a metric's samples may always come after their process was told to end.
const lateShare = 0.1

// A tally is how much of a metric came while its process played, and how much
// once it had been told to end, when nobody knows any more when it happened.
type tally struct {
	inTime, late float64
	saidGoodbye  bool
}

// excuseGoodbye lets one late match pass, since a program may well log that it is ending.
func (t *tally) excuseGoodbye() bool {
	isFirst := !t.saidGoodbye
	t.saidGoodbye = true
	return isFirst
}

// tallies are one process's.
type tallies map[*declared]*tally

func (ts *tallies) of(m *declared) *tally {
	if *ts == nil {
		*ts = tallies{}
	}
	if (*ts)[m] == nil {
		(*ts)[m] = &tally{}
	}
	return (*ts)[m]
}
