package run

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// raiseFileLimit returns need, since Windows has no such limit.
func raiseFileLimit(need int) int { return need }

var getProcessMemoryInfo = windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")

// usage returns the CPU time and the peak memory of the process. Windows keeps no sum for its children.
func usage() (cpu, ofChildren time.Duration, peakBytes int64) {
	var created, exited, kernel, user windows.Filetime
	if windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) == nil {
		for _, t := range []windows.Filetime{kernel, user} {
			cpu += time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100
		}
	}
	// PROCESS_MEMORY_COUNTERS, which stays zero if the call fails.
	var counters struct {
		size, pageFaults uint32
		peakWorkingSet   uintptr
		_                [7]uintptr
	}
	_, _, _ = getProcessMemoryInfo.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
	return cpu, 0, int64(counters.peakWorkingSet)
}
