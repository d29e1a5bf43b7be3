package run

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run/watch"
)

// A mockMemory is that of an echo server. It takes a megabyte for each player and another for their history three readings later, and leaks so many bytes a minute.
type mockMemory struct {
	game *echo
	leak float64
	// keeps says that it gives nothing back when a player leaves.
	keeps bool
	// lingers is for how many readings it still holds a player who has left.
	lingers int

	recorder metric.Recorder
	players  int64
	// earlier has the players at each reading.
	earlier []int64
}

func (m *mockMemory) Read(_ context.Context, now func() time.Duration) error {
	if seated := m.game.seated.Load(); seated > m.players || !m.keeps {
		m.players = seated
	}
	m.earlier = append(m.earlier, m.players)
	histories := slices.Max(m.earlier[:max(len(m.earlier)-3, 1)])
	held := slices.Max(m.earlier[max(len(m.earlier)-1-m.lingers, 0):])
	m.recorder.Observe(metric.ServerMemory, now(), 50e6+1e6*float64(held+histories)+m.leak*now().Minutes())
	return nil
}

// watchedRun must be called in a bubble, whose clock stands in for the real one.
func (m *mockMemory) watchedRun(t *testing.T, profile string) *result.Result {
	t.Helper()
	test := prepared(t, m.game, realEcho+"transport: direct\nserver: {tick: 100ms}\nwatch: {pid: 1}\nthresholds: [server_memory.growth < 1MB/min]\n"+profile)
	test.profile.Watch.PID = 0 // The mock takes the place of that process.

	s := test.newSession(Options{})
	s.watchers.jobs = append(s.watchers.jobs, func(ctx context.Context, ended <-chan struct{}) {
		c := s.layout.NewCollector()
		m.recorder = c.Shared()
		s.poll(poller{Poller: &watch.Poller{Source: m, Every: time.Second}}, c)
		s.watchers.jobs[1](ctx, ended)
	})
	res, err := s.run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func TestGrowthShowsALeakAndNotThePlayers(t *testing.T) {
	for name, c := range map[string]struct {
		profile string
		keeps   bool
	}{
		"who join at the start":     {"bots: 20\njoin: {over: 5s}", false},
		"who join slowly":           {"bots: 3\nduration: 30s\njoin: {over: 30s}", false},
		"who take long to get in":   {"bots: 20\njoin: {over: 4s}\nnetwork: {up: {delay: 1ms}, down: {delay: 4s}}", false},
		"who come late":             {"groups: {early: {bots: 2}, late: {bots: 18, join: {after: 10s}}}", false},
		"who leave":                 {"groups: {stayers: {bots: 2}, leavers: {bots: 18, stay: 8s}}", false},
		"whose memory stays behind": {"groups: {stayers: {bots: 2}, visitors: {bots: 18, join: {after: 9s}, stay: 2s}}", true},
		"who stay away for a while": {"bots: 10\nstay: 4s\nrejoin: true\nrejoin_after: 3s", true},
		"who come and go":           {"bots: 20\njoin: {over: 3s}\nstay: 4s\nrejoin: true", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for leak, verdict := range map[float64]result.Verdict{0: result.Pass, 3e6: result.Fail} {
				synctest.Test(t, func(t *testing.T) {
					m := &mockMemory{game: &echo{}, leak: leak, keeps: c.keeps}
					saved, err := json.Marshal(m.watchedRun(t, c.profile))
					res := new(result.Result)
					if err != nil || json.Unmarshal(saved, res) != nil {
						t.Fatal("the result does not open again: ", err)
					}
					if growth := value(t, res, "server_memory.growth"); math.Abs(growth-leak) > 1e3 || res.Verdict != verdict {
						t.Errorf("with a leak of %v, the growth is %v and the verdict %s: %v", leak, growth, res.Verdict, res.Reasons)
					}
				})
			}
		})
	}
}

func TestGrowthProvesNothingIfPlayersNeverStopJoining(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		res := (&mockMemory{game: &echo{}}).watchedRun(t, "bots: 20\nduration: 5s\njoin: {over: 5s}")
		expectVerdict(t, res, result.Invalid, "let the bots join sooner")
		expect(t, res, "server_memory.min < 60MB", "server_memory.max > 65MB")
	})
}

func TestPlayersWhomTheServerTimesOutHideNoLeak(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &mockMemory{game: &echo{}, leak: 3e6, lingers: 5}
		res := m.watchedRun(t, "groups: {stayers: {bots: 2}, leavers: {bots: 18, stay: 8s}}")
		expect(t, res, "server_memory.growth > 2.99MB/min", "server_memory.growth < 3.01MB/min")
	})
}
