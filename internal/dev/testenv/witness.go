package testenv

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// witnessVariable turns a test binary into a witness, before any test or TestMain runs.
const witnessVariable = "LOADBOT_TEST_WITNESS"

func init() {
	if os.Getenv(witnessVariable) != "" {
		witness()
		os.Exit(0)
	}
}

// witness naps until its input ends, and prints by how much it overslept at most. It prints 0 as it begins.
func witness() {
	const nap = 2 * time.Millisecond
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(ended)
	}()
	var longest time.Duration
	last := time.Now()
	fmt.Println(0)
	for over := false; !over; {
		select {
		case <-ended:
			over = true
		case <-time.After(nap):
		}
		now := time.Now()
		longest, last = max(longest, now.Sub(last)-nap), now
	}
	fmt.Println(int64(longest))
}

// longestStall has a witness watch the machine while do lasts.
func longestStall(tb testing.TB, do func()) (stall time.Duration) {
	tb.Helper()
	check := func(err error) {
		if err != nil {
			tb.Fatalf("the process that watches for stalls failed: %v", err)
		}
	}
	self, err := os.Executable()
	check(err)
	cmd := exec.Command(self)
	cmd.Env = []string{witnessVariable + "=1"}
	input, err := cmd.StdinPipe()
	check(err)
	output, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	defer func() { // A test that skips does not return.
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}()
	_, err = fmt.Fscanln(output, &stall)
	check(err)
	do()
	check(input.Close())
	_, err = fmt.Fscanln(output, &stall)
	check(err)
	return stall
}
