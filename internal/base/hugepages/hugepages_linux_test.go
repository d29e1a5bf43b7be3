package hugepages

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"unsafe"
)

func TestLaterAllocationsGetTheMarkedMemory(t *testing.T) {
	_, err := os.Stat("/sys/kernel/mm/transparent_hugepage")
	kernelHasThem := err == nil

	Reserve(2 * reserveMin)
	later := make([]byte, reserveMin)
	if got := isMarked(t, uintptr(unsafe.Pointer(&later[len(later)/2]))); got != kernelHasThem {
		t.Errorf("marked for huge pages: %v, want %v", got, kernelHasThem)
	}
	runtime.KeepAlive(later)
}

func isMarked(t *testing.T, address uintptr) bool {
	t.Helper()
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	within := false
	for line := range strings.Lines(string(smaps)) {
		var from, until uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &from, &until); err == nil {
			within = from <= address && address < until
		}
		if within && strings.HasPrefix(line, "VmFlags:") {
			return strings.Contains(line, " hg")
		}
	}
	t.Fatalf("no mapping holds %#x", address)
	return false
}
