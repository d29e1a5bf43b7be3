package run

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// watched returns a profile of a server whose counter rises by one with each
// scrape, and which fails all but the first few.
func watched(tb testing.TB, answers int64) string {
	tb.Helper()
	var scrapes atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if n := scrapes.Add(1); n <= answers {
			fmt.Fprintf(w, "game_rooms 7\n# TYPE game_kills counter\ngame_kills %d\n", n)
		}
	}))
	tb.Cleanup(server.Close)
	return realEcho + fmt.Sprintf(`
target: %s
bots: 2
duration: 600ms
join: {over: 0s}
server: {match_size: 1}
watch:
  pid: %d
  prometheus: {url: "%s", every: 100ms, metrics: {rooms: game_rooms, kills: game_kills}}
`, serveEcho(tb, "127.0.0.1", nil).addr(), os.Getpid(), server.URL)
}

func TestOnlyTheFirstShardWatchesASharedServer(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		test := prepared(t, &echo{}, watched(t, math.MaxInt64), "thresholds=[rooms.max == 7, \"kills{window=500ms}.count < 1000\"]")
		var shards []*result.Result
		for i := range 2 {
			shards = append(shards, ran(t, test, Options{Shard: result.Shard{Index: i, Count: 2}}))
		}
		whole, err := result.Merge(shards, rule.Judge)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"rooms", "kills", "server_memory"} {
			if first, all := shards[0].Metrics.Count(name), whole.Metrics.Count(name); first == 0 || all != first {
				t.Errorf("%s has %d samples in the first shard, and %d in all", name, first, all)
			}
		}
		expect(t, whole, "rooms.mean == 7", "server_memory.min > 1MB")
		if value(t, whole, "kills{window=500ms}.count") == 0 {
			t.Error("the window saw no scrape")
		}
	})
}

func TestARuleOnAFigureWhoseScrapesFailedProvesNothing(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		res := ran(t, prepared(t, &echo{}, watched(t, 2), "thresholds=[kills.count < 100, server_memory.max < 100GB]"), Options{})
		expectVerdict(t, res, result.Invalid, "kills.count < 100 proves nothing")
		if len(res.Run.Faults) != 1 {
			t.Errorf("the faults are %q", res.Run.Faults)
		}
	})
}

func TestAFaultyWatchIsRefusedBeforeTheBotsStart(t *testing.T) {
	profile := watched(t, math.MaxInt64)
	for setting, want := range map[string]string{
		"thresholds=[rooms.p99 < 5]":               "rooms is a gauge with no",
		"thresholds=[rooms.p98 < 5]":               "choose from min, mean, max, last or growth",
		"watch.prometheus.metrics.rtt=game_rooms":  "has a name that another metric has",
		"watch.prometheus.metrics.rooms=game_room": "the nearest are game_rooms",
		"watch.pid=2147483647":                     "there is no process",
	} {
		test, err := Prepare(load(t, profile, setting), []driver.Driver{&echo{}})
		if err == nil {
			_, err = test.Run(t.Context(), Options{})
		}
		expectError(t, err, want)
	}
}

func TestARuleOnACounterThatNeverAppearedProvesNothingUnlessItMayBeAbsent(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		res := ran(t, prepared(t, &echo{}, watched(t, math.MaxInt64), "thresholds=[kicks.count == 0, bans.count == 0]",
			"watch.prometheus.metrics.kicks=kicks_total", "watch.prometheus.metrics.bans=bans_total or vector(0)"), Options{})
		expectVerdict(t, res, result.Invalid, "kicks.count == 0 proves nothing")
		if len(res.Run.Faults) != 1 {
			t.Errorf("the faults are %q", res.Run.Faults)
		}
	})
}
