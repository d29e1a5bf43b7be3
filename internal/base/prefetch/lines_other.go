//go:build !amd64

package prefetch

import "unsafe"

// Elsewhere the gain is unmeasured, so there is no hint.
func lines(unsafe.Pointer, uintptr) {}
