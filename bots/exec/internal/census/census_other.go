//go:build !linux

package census

// Of finds none here.
func Of(int) []Socket { return nil }

// Locate finds none here.
func Locate([]Socket) map[uint64]Ends { return nil }

// Activity is never known here.
func (Socket) Activity() (mark int64, known bool) { return 0, false }
