package clock

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32  = windows.NewLazySystemDLL("kernel32.dll")
	counter   = kernel32.NewProc("QueryPerformanceCounter").Addr()
	frequency = query(kernel32.NewProc("QueryPerformanceFrequency").Addr())
)

// query allocates nothing, unlike LazyProc.Call. Neither function can fail.
func query(function uintptr) (value int64) {
	_, _, _ = syscall.SyscallN(function, uintptr(unsafe.Pointer(&value)))
	return value
}

// Start returns the present moment.
func Start() Epoch { return Epoch{time.Now(), query(counter)} }

// Elapsed is the time since e.
func (e Epoch) Elapsed() time.Duration {
	// The fake time of testing/synctest is known by its lack of a monotonic reading.
	if e.Wall == e.Wall.Round(0) {
		return time.Since(e.Wall)
	}
	return countsToDuration(query(counter)-e.count, frequency)
}
