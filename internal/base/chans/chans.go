// Package chans has the selects on channels that only signal.
package chans

import "time"

// Wake leaves a signal in c, which has room for one, unless one is waiting there.
func Wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// IsClosed is for a channel on which nothing is ever sent.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// ClosesWithin waits for such a channel, and reports false if the time ran out first.
func ClosesWithin(c <-chan struct{}, timeout time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(timeout):
		return false
	}
}
