//go:build long && linux

package vclock

import (
	"context"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestBothClocksAnswerAProgramAlike(t *testing.T) {
	program := build(t, "-Wno-deprecated-declarations", "testdata/conformance.c")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	onReal, err := exec.CommandContext(ctx, program).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, onReal)
	}
	if wrong := regexp.MustCompile(`.*(EARLY|LATE|LOST|WRONG).*`).FindAll(onReal, -1); wrong != nil {
		t.Errorf("the real clock gave %q", wrong)
	}
	s := start(t, Config{Timeout: 20 * time.Second}, program)
	s.mustRunUntil(t, 24*time.Hour)
	want, got := strings.Split(string(onReal), "\n"), strings.Split(s.output.String(), "\n")
	if len(got) != len(want) {
		t.Errorf("printed %d lines, and %d on the real clock", len(got), len(want))
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("\nvirtual: %s\n   real: %s", got[i], want[i])
		}
	}
}

func TestWhatProgramsSeeOfTheMachine(t *testing.T) {
	output := func(t *testing.T, seed uint64, program string) string {
		t.Helper()
		s := start(t, Config{Seed: seed}, program)
		s.mustRunUntil(t, 2*time.Hour)
		return s.output.String()
	}
	t.Run("it has one core", func(t *testing.T) {
		program := build(t, writeFile(t, "cores.c", `#include <sched.h>
			#include <stdio.h>
			#include <sys/sysinfo.h>
			#include <unistd.h>
			int main() {
				cpu_set_t set;
				sched_getaffinity(0, sizeof set, &set);
				printf("%ld %ld %d %d", sysconf(_SC_NPROCESSORS_ONLN), sysconf(_SC_NPROCESSORS_CONF), get_nprocs(), CPU_COUNT(&set));
			}`))
		if got := output(t, 0, program); got != "1 1 1 1" {
			t.Errorf("counted %s", got)
		}
	})
	t.Run("std::random_device follows from the seed", func(t *testing.T) {
		testenv.Program(t, "c++")
		program := build(t, writeFile(t, "draw.cc", "#include <cstdio>\n#include <random>\nint main() { printf(\"%u\", std::random_device{}()); }"), "-lstdc++")
		if first, again, other := output(t, 1, program), output(t, 1, program), output(t, 2, program); first != again || first == other {
			t.Errorf("drew %s, then %s, and %s from another seed", first, again, other)
		}
	})
	t.Run("AddressSanitizer runs", func(t *testing.T) {
		start(t, Config{}, build(t, "-fsanitize=address", "testdata/waits.c"), "cond_timedwait").expect(t, "time", time.Hour)
	})
}
