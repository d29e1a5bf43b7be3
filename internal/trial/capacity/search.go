package capacity

// A search doubles the bot count until a step does not pass, then bisects.
type search struct {
	start, ceiling int
	// floor is a count at or below which nothing is tried.
	floor      int
	resolution float64
	// passed < refused, once there is one. Both are 0 until then.
	passed, refused int
}

// next gives the count to try, or false when the limit is known closely enough.
func (s *search) next() (bots int, ok bool) {
	switch {
	case s.passed == s.ceiling:
		return 0, false
	case s.refused == 0 && s.passed == 0:
		return min(s.start, s.ceiling), true
	case s.refused == 0:
		return min(2*s.passed, s.ceiling), true
	}
	low := max(s.passed, s.floor)
	gap := s.refused - low
	return low + gap/2, float64(gap) > max(1, s.resolution*float64(s.passed))
}

func (s *search) record(bots int, pass bool) {
	if pass {
		s.passed = bots
	} else {
		s.refused = bots
	}
}
