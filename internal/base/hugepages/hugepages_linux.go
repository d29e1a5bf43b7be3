package hugepages

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// reserve marks a slice and has it collected. Go reuses free memory before it asks for more, and the mark stays.
func reserve(bytes int) {
	memory := make([]byte, bytes)
	if unix.Madvise(memory, unix.MADV_HUGEPAGE) == nil {
		clear(memory) // The kernel may be slow to find a large page, so it must not be asked in mid-run.
	}
	runtime.GC()
}
