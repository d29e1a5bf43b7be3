// Package vclock runs unmodified Linux programs on the virtual clock.
//
// A preloaded library, whose source is in preload, replaces their ways to tell
// the time and to wait. Sockets and pipes stay real: what is sent on loopback
// has arrived when the call returns. A Program's threads take turns, in a fixed
// order, while its caller waits, so nothing depends on how fast the machine is.
// Different Programs may run at once, on the cores of a Pool.
//
// A thread may also fall asleep where the library cannot see it, as in fgets.
// That is harmless if only another thread or loadbot can wake it, and /proc
// tells when they have. If the kernel's own clock can, the program is refused.
//
// testdata/conformance.c makes each kind of wait, signal and clock call. A test
// runs it on both clocks, and holds the two outputs equal.
package vclock
