//go:build unix && long

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestTheDefaultRunPasses(t *testing.T) {
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		d := start(t, "run --json").wait(0).result()
		if joined := d.Metrics["bots_joined"].Count; d.Verdict != "pass" || joined != 240 {
			t.Errorf("the verdict is %s with %v bots joined, want a pass with 240", d.Verdict, joined)
		}
		for _, name := range []string{"shots", "hits_confirmed", "packets_dropped", "corrections", "plugin_call"} {
			if d.Metrics[name].Count == 0 {
				t.Errorf("%s is 0", name)
			}
		}
		if n := d.Metrics["corrections"].Causes["unexplained"]; n > 0 {
			t.Errorf("%v corrections are unexplained", n)
		}
	})
}

func TestThreeShardsAgainstOneServerMergeIntoItsTotals(t *testing.T) {
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		server := serve(t, "--json")
		startAt := time.Now().Add(2 * time.Second).Format(time.RFC3339Nano)
		var shards []*process
		for i := range 3 {
			shards = append(shards, server.play("--bots 50 --duration 4s --out out --threshold bots_joined.count==50 --start-at", startAt, fmt.Sprintf("--shard %d/3", i)))
		}
		var folders []string
		sums := map[string]float64{}
		for i, shard := range shards {
			part := shard.wait(0).result()
			lines, joined := strings.Count(shard.stdout.String(), "\n"), part.Metrics["bots_joined"].Count
			if want := []float64{24, 14, 12}[i]; part.Verdict != "unjudged" || lines != 1 || joined != want {
				t.Errorf("shard %d is %s on %d lines with %v bots, want unjudged on one line with %v", i, part.Verdict, lines, joined, want)
			}
			for name, m := range part.Metrics {
				sums[name] += m.Count
			}
			folders = append(folders, filepath.Join(shard.cmd.Dir, "out"))
		}

		whole := start(t, "report --json", strings.Join(folders, " ")).wait(0).result()
		for name, sum := range sums {
			if got := whole.Metrics[name].Count; got != sum {
				t.Errorf("the merge has %v of %s, and the shards %v", got, name, sum)
			}
		}
		// The server also counts what is sent after the duration, while bots say goodbye.
		sent, received := whole.Metrics["packets_up"].Count, server.stop().result().Metrics["packets_up"].Count
		if whole.Verdict != "pass" || received < sent || received > 1.1*sent {
			t.Errorf("the merge is a %s with %v packets sent, and the server received %v", whole.Verdict, sent, received)
		}
	})
}
