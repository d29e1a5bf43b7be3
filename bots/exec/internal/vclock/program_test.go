//go:build long && linux

package vclock

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

var (
	sleeps    = strings.Fields("sleep usleep nanosleep thrd_sleep clock_nanosleep sleep_until_date sigtimedwait")
	polls     = strings.Fields("poll ppoll select pselect epoll_wait epoll_pwait epoll_pwait2")
	reads     = strings.Fields("read readv recv recvfrom recvmsg recvmmsg accept sem_timedwait sem_clockwait")
	locks     = strings.Fields("cond_timedwait cond_clockwait cnd_timedwait mutex_timedlock rwlock_read rwlock_write timedjoin futex fgets_in_thread")
	timeAlone = strings.Fields("timerfd_read timerfd_poll write writev send cancel system popen fork many_sockets")
)

// expect checks that a program saw its wait end in that way and at that time, and that we did too.
func (s *subject) expect(t *testing.T, ending string, at time.Duration) {
	t.Helper()
	s.mustRunUntil(t, 2*time.Hour)
	if want := fmt.Sprintf("%s %d\n", ending, at.Milliseconds()); s.output.String() != want || (s.printedAt-at).Abs() > time.Millisecond {
		t.Errorf("printed %q at %v, want %q at %v", s.output.String(), s.printedAt, want, at)
	}
	if !s.Ended() || s.Err() != nil {
		t.Errorf("ended: %v, want a clean exit", s.Ended())
	}
}

func TestPrograms(t *testing.T) {
	waits := build(t, "-O1", "-D_FORTIFY_SOURCE=2", "testdata/waits.c")
	each := func(name string, ways []string, test func(*testing.T, *subject)) {
		for _, way := range ways {
			t.Run(name+"/"+way, func(t *testing.T) { test(t, start(t, Config{}, waits, way)) })
		}
	}
	each("time runs out", slices.Concat(sleeps, polls, reads, locks, timeAlone), func(t *testing.T, s *subject) {
		t.Helper()
		s.expect(t, "time", time.Hour)
	})
	each("input comes", slices.Concat(polls, reads, locks, []string{"spin_poll"}), func(t *testing.T, s *subject) {
		t.Helper()
		s.mustRunUntil(t, 100*time.Millisecond)
		s.Poke()
		s.mustRunUntil(t, 200*time.Millisecond)
		s.Tell([]byte("\n"))
		s.expect(t, "input", 200*time.Millisecond)
	})
	each("a signal comes", slices.Concat(sleeps, polls, reads), func(t *testing.T, s *subject) {
		t.Helper()
		s.mustRunUntil(t, time.Minute)
		s.Terminate()
		s.expect(t, "signal", time.Minute)
	})
	each("it spins", []string{"spin", "spin_yield", "spin_poll"}, func(t *testing.T, s *subject) {
		t.Helper()
		s.expect(t, "time", time.Second)
	})
	each("it overfills its pipe", []string{"flood"}, func(t *testing.T, s *subject) {
		t.Helper()
		s.mustRunUntil(t, time.Hour)
		if s.output.Len() < 1e6 || s.printedAt > time.Millisecond {
			t.Errorf("printed %d bytes by %v, want a million at once", s.output.Len(), s.printedAt)
		}
	})
	for ending, end := range map[string]func(*subject){
		"the run": (*subject).Kill, "a loadbot that is killed": func(s *subject) { s.memory.file.Close() },
	} {
		each("nothing outlives "+ending, []string{"daemon"}, func(t *testing.T, s *subject) {
			t.Helper()
			s.mustRunUntil(t, time.Second)
			daemon := parseID(strings.TrimSpace(s.output.String()))
			if hasEnded(daemon) {
				t.Fatalf("process %d never ran", daemon)
			}
			end(s)
			for deadline := time.Now().Add(time.Minute); !hasEnded(daemon); time.Sleep(50 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("process %d is still there", daemon)
				}
			}
		})
	}

	for _, script := range []string{
		`exec "$0" sleep`, `"$0" sleep; true`, `"$0" sleep & wait`, `"$0" sleep | cat`, `x=$("$0" sleep); echo "$x"`,
		`LD_PRELOAD=libm.so.6 "$0" sleep`, `env -i "$0" sleep`,
	} {
		for _, shell := range []string{"sh", "bash"} {
			t.Run("wrapped/"+shell+" "+script, func(t *testing.T) {
				start(t, Config{}, testenv.Program(t, shell), "-c", script, waits).expect(t, "time", time.Hour)
			})
		}
	}

	t.Run("the user's own library is loaded too", func(t *testing.T) {
		t.Setenv("LD_PRELOAD", build(t, "-shared", "-fPIC", writeFile(t, "own.c",
			"#include <unistd.h>\nunsigned sleep(unsigned seconds) { return usleep(seconds); }")))
		start(t, Config{}, waits, "sleep").expect(t, "time", 4*time.Millisecond)
	})

	t.Run("the user's own library sees only the program's calls", func(t *testing.T) {
		t.Setenv("LD_PRELOAD", build(t, "-shared", "-fPIC", writeFile(t, "own.c", "#include <stdlib.h>\nvoid sendmsg(void) { abort(); }")))
		start(t, Config{}, waits, "send").expect(t, "time", time.Hour)
	})

	t.Run("randomness follows from the seed", func(t *testing.T) {
		draw := func(seed uint64) []string {
			s := start(t, Config{Seed: seed}, waits, "random")
			s.mustRunUntil(t, time.Second)
			return strings.Fields(s.output.String())
		}
		first, again, other := draw(1), draw(1), draw(2)
		if distinct := slices.Compact(slices.Sorted(slices.Values(slices.Concat(first, other)))); !slices.Equal(first, again) || len(distinct) != 8 {
			t.Errorf("drew %v, then %v, and %v from another seed", first, again, other)
		}
	})

	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for want, command := range map[string][]string{
		`thread "program" is in the system call clock_nanosleep`: {waits, "raw_sleep"},
		"sets a timer with alarm":                                {waits, "alarm"},
		"has set a timer descriptor without the C library":       {waits, "raw_timer"},
		"which is written in Go":                                 {"sh", "-c", `"$0" -test.run TestSleepAsAGoProgram -- sleep`, self},
		"which is linked statically":                             {"sh", "-c", `"$0"`, build(t, "-static", writeFile(t, "static.c", "#include <unistd.h>\nint main() { pause(); }"))},
	} {
		t.Run("refused/"+want, func(t *testing.T) {
			s := start(t, Config{}, command...)
			if err := s.runUntil(time.Hour); err == nil || !strings.Contains(err.Error(), want) || !s.Ended() {
				t.Errorf("got %v, and ended: %v", err, s.Ended())
			}
		})
	}
	t.Run("it stops answering", func(t *testing.T) {
		if err := start(t, Config{Timeout: 50 * time.Millisecond}, waits, "hang").runUntil(time.Hour); !errors.Is(err, ErrNoAnswer) {
			t.Errorf("got %v", err)
		}
	})
}

func TestATimedWaitForASystemVSemaphoreIsRefused(t *testing.T) {
	id, _, errno := unix.Syscall(unix.SYS_SEMGET, unix.IPC_PRIVATE, 1, 0o600)
	if errno != 0 {
		t.Fatal(errno)
	}
	t.Cleanup(func() { _, _, _ = unix.Syscall(unix.SYS_SEMCTL, id, 0, unix.IPC_RMID) })
	program := build(t, writeFile(t, "semaphore.c", `#include <stdlib.h>
		#include <sys/sem.h>
		#include <time.h>
		int main(int count, char **words) { return semtimedop(atoi(words[1]), &(struct sembuf){.sem_op = -1}, 1, &(struct timespec){60}); }`))
	err := start(t, Config{}, program, strconv.Itoa(int(id))).runUntil(time.Hour)
	if err == nil || !strings.Contains(err.Error(), "in the system call semtimedop") {
		t.Errorf("got %v", err)
	}
}

func TestASlowNameServerTakesNoTime(t *testing.T) {
	t.Parallel()
	// This stands in for the C library, and waits as that does: by a call that cannot be replaced.
	resolver := build(t, "-shared", "-fPIC", writeFile(t, "resolver.c", `#include <dlfcn.h>
		int getaddrinfo() {
			int (*poll)(void *, long, int) = dlsym(dlopen("libc.so.6", RTLD_NOW), "poll");
			return poll(0, 0, 100) + 7;
		}`))
	s := start(t, Config{}, build(t, writeFile(t, "lookup.c", `#include <netdb.h>
		#include <stdio.h>
		#include <time.h>
		int main() {
			struct timespec from, to;
			clock_gettime(CLOCK_MONOTONIC, &from);
			int answer = getaddrinfo("game", 0, 0, 0);
			clock_gettime(CLOCK_MONOTONIC, &to);
			printf("%d after %ld ms", answer, (to.tv_sec - from.tv_sec) * 1000 + (to.tv_nsec - from.tv_nsec) / 1000000);
		}`), resolver))
	s.mustRunUntil(t, time.Hour)
	if got := s.output.String(); got != "7 after 0 ms" {
		t.Errorf("printed %q", got)
	}
}

func TestSleepAsAGoProgram(t *testing.T) {
	if os.Args[len(os.Args)-1] != "sleep" {
		t.Skip("another test runs this as a program")
	}
	time.Sleep(time.Minute)
}
