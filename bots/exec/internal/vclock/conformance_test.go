//go:build long && linux

package vclock

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/trace"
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

func TestATraceTellsWhatAProgramSentAndUsed(t *testing.T) {
	testenv.Program(t, "c++")
	program := build(t, writeFile(t, "own.cc", `#include <netinet/in.h>
		#include <random>
		#include <unistd.h>
		int main() {
			int fd = socket(AF_INET, SOCK_DGRAM, 0);
			sockaddr_in self{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
			socklen_t size = sizeof self;
			bind(fd, (sockaddr *)&self, size);
			getsockname(fd, (sockaddr *)&self, &size);
			connect(fd, (sockaddr *)&self, size);
			unsigned packet[] = {7, (unsigned)getpid(), std::random_device{}()};
			send(fd, packet, 4, 0);
			sleep(2);
			return write(fd, packet, sizeof packet) < 0;
		}`), "-Wl,-Bstatic", "-lstdc++", "-Wl,-Bdynamic")
	var runs [2]*trace.Run
	for i := range runs {
		runs[i] = trace.New(runs[0])
		start(t, Config{Trace: runs[i].Program("it", func() time.Duration { return 0 })}, program).mustRunUntil(t, time.Hour)
	}
	told := trace.Describe(trace.Compare(runs[0], runs[1], strings.Clone))
	for _, want := range []string{
		"At 2.000000 s, it sent other bytes in packet 2, of 12 bytes, from offset 4.", "its process number", "a port that the system chose", "its own std::random_device",
	} {
		if !strings.Contains(told, want) {
			t.Errorf("%q is not in: %s", want, told)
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
	t.Run("addresses follow from the seed", func(t *testing.T) {
		if exec.Command(testenv.Program(t, "setarch"), "-R", "true").Run() != nil {
			testenv.Missing(t, "the right to call personality")
		}
		program := build(t, writeFile(t, "address.c", `#include <stdio.h>
			#include <stdlib.h>
			int main(int count) { printf("%p %p %p", &count, malloc(1), malloc(1 << 24)); }`))
		t.Setenv("TZ", "UTC")
		first, other := output(t, 100, program), output(t, 200, program)
		t.Setenv("TZ", "America/Argentina/Buenos_Aires")
		again := output(t, 100, program)
		if distinct := slices.Compact(slices.Sorted(strings.FieldsSeq(first + " " + other))); first != again || len(distinct) != 6 {
			t.Errorf("got %s, then %s, and %s from another seed", first, again, other)
		}
	})
	t.Run("AddressSanitizer runs", func(t *testing.T) {
		start(t, Config{}, build(t, "-fsanitize=address", "testdata/waits.c"), "cond_timedwait").expect(t, "time", time.Hour)
	})
}
