//go:build unix

package e2e

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// killedRuns are the flags of each kind of run that keeps checkpoints. None ends by itself.
var killedRuns = []string{
	"--duration 1h", "--duration 1h --shard 0/1", "--duration 1h --clock real --seeds 2", "--duration 1h --start-at 2999-01-01T00:00:00Z",
}

// killAfter starts a run, waits for its first checkpoint and then for wait, kills it, and has every report made of what is left.
func killAfter(t *testing.T, flags string, wait func(run *process, out string)) {
	t.Helper()
	out := t.TempDir()
	run := start(t, "run --bots 2 --out", out, flags, unhurried, "--threshold bots_failed.count==0")
	run.until("its first checkpoint", func() bool {
		_, err := os.Stat(filepath.Join(out, "result.json"))
		return err == nil
	})
	wait(run, out)
	run.signal(syscall.SIGKILL)
	<-run.ended
	start(t, "report", out, "--out", filepath.Join(out, "reports")).wait(exitInvalid).says("this is a checkpoint")
	junit, err := os.ReadFile(filepath.Join(out, "reports", "junit.xml"))
	if text := string(junit); err != nil || strings.Count(text, "<testcase") != strings.Count(text, "<error")+strings.Count(text, "<skipped") {
		t.Errorf("a case has passed in junit.xml (%v):\n%s", err, junit)
	}
	start(t, "compare", out, out).wait(exitBadInput).says("is partial")
}

func killAtRandom(t *testing.T, times int, within time.Duration) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, uint64(times)))
	var runs sync.WaitGroup // They mostly wait, so they go together even under -parallel 1.
	for i := range times {
		flags, delay := killedRuns[i%len(killedRuns)], time.Duration(random.Int64N(int64(within)))
		runs.Go(func() {
			t.Run(flags+" after "+delay.String(), func(t *testing.T) {
				killAfter(t, flags, func(*process, string) { time.Sleep(delay) })
			})
		})
	}
	runs.Wait()
}

func TestARunThatIsKilledEarlyLeavesAResult(t *testing.T) {
	t.Parallel()
	killAtRandom(t, len(killedRuns), 300*time.Millisecond)
}

func TestARuleShowsAsItBreaks(t *testing.T) {
	t.Parallel()
	run := start(t, "run --bots 2 --duration 1h --metrics :0", unhurried,
		"--threshold rtt.max<1ms --threshold rtt.max<1h --threshold bots_joined.count>5 --threshold rtt{phase=late}.max<1ms --set phases.late.from=30m")
	run.says(`broken after \S+ rtt.max<1ms \(it is`)
	run.reaches(`rule_broken{rule="rtt.max<1ms"}`, 1)
	if page := run.scrape(); run.live("rule_broken") != 1 || strings.Count(page, "\nloadbot_rule_broken") != 3 || run.live("rule_value") < 2 {
		t.Errorf("want one rule broken of three that have samples:\n%s", page)
	}
	run.stop()
}
