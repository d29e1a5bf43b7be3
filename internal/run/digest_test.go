package run

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

func arena() driver.Driver { return drivers.Shipped()[0] }

// crowd has all that might make runs differ: groups that share a match, a last
// match that is not full, rejoins, reordering, phases and a warm-up.
const crowd = `
clock: virtual
duration: 5s
warmup: 500ms
groups:
  home: {bots: 17}
  train: {bots: 12, network: bad, stay: 1s, rejoin: true}
phases:
  middle: {from: 1s, until: 2s}
thresholds: [bots_joined.count > 29]
`

// simulated is all that a virtual run measured, as JSON.
func simulated(t *testing.T, r *result.Result) string {
	t.Helper()
	text, err := json.Marshal([]any{r.Digest, r.Verdict, r.Figures, r.Groups, r.Phases, r.Timeline, r.WorstBots, r.Thresholds, r.Cost.BotTicks})
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// vnetAllocations samples what pion's vnet has allocated to carry packets.
func vnetAllocations() (objects int64) {
	runtime.GC()
	n, _ := runtime.MemProfile(nil, true)
	records := make([]runtime.MemProfileRecord, n+100)
	n, _ = runtime.MemProfile(records, true)
	for _, record := range records[:n] {
		frames := runtime.CallersFrames(record.Stack())
		for more := true; more; {
			var frame runtime.Frame
			if frame, more = frames.Next(); strings.HasSuffix(frame.Function, "/vnet.(*UDPConn).WriteTo") {
				objects += record.AllocObjects
			}
		}
	}
	return objects
}

func TestOneSeedGivesOneDigest(t *testing.T) {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 16 << 10
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	first := ran(t, prepared(t, arena(), crowd), Options{})
	expectVerdict(t, first, result.Pass, "")
	expect(t, first, "corrections.count > 0", "hits_confirmed.count > 0", "packets_dropped.count > 0")

	for _, c := range []struct {
		cores       int
		setting     string
		vnet, child bool
	}{
		{1, "transport=direct", false, false},
		{2, "transport=direct", false, false},
		{2, "transport=vnet", true, false},
		{2, "behaviour={name: skirmish, process: true}", false, true},
	} {
		runtime.GOMAXPROCS(c.cores)
		before := vnetAllocations()
		s := prepared(t, arena(), crowd, c.setting).newSession(Options{})
		res, err := s.run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if res.Digest != first.Digest || simulated(t, res) != simulated(t, first) {
			t.Errorf("%+v has the digest %s or other figures, want %s", c, res.Digest, first.Digest)
		}
		if vnet, child := vnetAllocations() > before, s.plugins.Calls() > 0; len(s.played.Collectors) != c.cores || vnet != c.vnet || child != c.child {
			t.Errorf("%+v had %d workers; vnet carried packets: %t; a child answered: %t", c, len(s.played.Collectors), vnet, child)
		}
	}
	for _, setting := range []string{"seed=2", "client.min_buffer=2"} {
		if ran(t, prepared(t, arena(), crowd, setting), Options{}).Digest == first.Digest {
			t.Errorf("%s does not change the digest", setting)
		}
	}
}

func TestMergedShardsAreTheWholeRun(t *testing.T) {
	// Of three shards, these leave one with no match, each with one, and one with two.
	for _, bots := range []string{"bots=13", "bots=29", "bots=41"} {
		test := prepared(t, arena(), crowd, bots)
		var shards []*result.Result
		for i := range 3 {
			shard := ran(t, test, Options{Shard: result.Shard{Index: i, Count: 3}})
			expectVerdict(t, shard, result.Unjudged, "")
			// A shard reaches the merge as a file.
			var saved result.Result
			text, err := json.Marshal(shard)
			if err == nil {
				err = json.Unmarshal(text, &saved)
			}
			if err != nil {
				t.Fatal(err)
			}
			shards = append(shards, &saved)
		}
		merged, err := result.Merge(shards, rule.Judge)
		if err != nil {
			t.Fatal(err)
		}
		if whole := ran(t, test, Options{}); merged.Digest != whole.Digest || simulated(t, merged) != simulated(t, whole) {
			t.Errorf("with %s the shards have the digest %s or other figures, want %s", bots, merged.Digest, whole.Digest)
		}
	}
}
