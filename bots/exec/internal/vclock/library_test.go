//go:build linux

package vclock

import (
	"fmt"
	"testing"
	"unsafe"
)

func TestBothLanguagesLayOutTheSharedMemoryAlike(t *testing.T) {
	var s shared
	var th thread
	source := "#include <stddef.h>\n#include \"shared.h\"\nint main() {}\n"
	for expression, value := range map[string]uintptr{
		"sizeof(struct shared)": unsafe.Sizeof(s), "sizeof(struct thread)": unsafe.Sizeof(th), "PARKED": parked,
		"offsetof(struct shared, used)": unsafe.Offsetof(s.used), "offsetof(struct shared, random)": unsafe.Offsetof(s.random),
		"offsetof(struct shared, threads)": unsafe.Offsetof(s.threads), "offsetof(struct thread, signals)": unsafe.Offsetof(th.signals),
		"offsetof(struct thread, ticket)": unsafe.Offsetof(th.ticket), "offsetof(struct shared, events)": unsafe.Offsetof(s.events),
		"offsetof(struct event, hash)": unsafe.Offsetof(event{}.hash), "CHANCE": chanceEvent,
	} {
		source += fmt.Sprintf("_Static_assert(%s == %d, \"Go differs\");\n", expression, value)
	}
	build(t, "-Ipreload", writeFile(t, "layout.c", source))
}
