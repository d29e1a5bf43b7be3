//go:build !windows

package clock

import "time"

// Start returns the present moment.
func Start() Epoch { return Epoch{Wall: time.Now()} }

// Elapsed is the time since e.
func (e Epoch) Elapsed() time.Duration { return time.Since(e.Wall) }
