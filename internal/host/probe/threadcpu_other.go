//go:build !linux && !darwin

package probe

import "time"

// threadCPU reports that there is no such clock. Windows has one, but it moves
// in steps as long as a whole tick.
func threadCPU() (time.Duration, bool) { return 0, false }
