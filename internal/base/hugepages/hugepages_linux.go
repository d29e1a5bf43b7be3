package hugepages

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// Go clears a whole slice if any of it has been used before, which gives it small pages. So there are many.
const sliceBytes = 4 << 20

// reserve marks slices and has them collected. Go reuses free memory before it asks for more, and the mark stays.
func reserve(bytes int) {
	var marked [][]byte
	for range bytes / sliceBytes {
		if slice := make([]byte, sliceBytes); unix.Madvise(slice, unix.MADV_HUGEPAGE) == nil {
			marked = append(marked, slice)
		}
	}
	// The kernel may be slow to find a large page, so it is asked now and not in mid-run. One before 5.14 refuses.
	for _, slice := range marked {
		_ = unix.Madvise(slice, unix.MADV_POPULATE_WRITE)
	}
	runtime.GC()
}
