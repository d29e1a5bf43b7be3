package capacity

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

const (
	plantedLimit = 23
	mockTick     = 100 * time.Millisecond
)

// An overload is what the mock server does with more players than its limit.
type overload int

const (
	slowsDown overload = iota
	// These slow down too. The first always sends three packets a tick, and the second sends more as it fills.
	slowsInBursts
	slowsAndSplits
	// sendsChanges skips the ticks on which nothing has changed. So does sendsChangesOfAll, until it is so full that there are none.
	sendsChanges
	sendsChangesOfAll
	// chatters also sends news between its ticks, once it is half full.
	chatters
	// answersLate has no ticks. It answers each input, ever later.
	answersLate
	isFull
	// starves answers a latecomer once.
	starves
	freezes
	crashes
	// diesAnyway is no overload: the server ends after a while, and cannot be started again.
	diesAnyway
)

// A mockGame's server sends each player a packet every tick.
type mockGame struct {
	overload overload
	dieAt    time.Time
	players  *atomic.Int64
	crashed  *atomic.Bool
	worn     *atomic.Int64 // how many players its limit has lost
	lobby    *mockLobby    // nil if there is none
}

// A mockLobby begins the match once it has the players that it needs.
type mockLobby struct {
	participant.Clients
	needs   int64
	kickOff func(server int, at time.Duration)
}

func (l *mockLobby) Fit(plan *participant.Plan) error {
	plan.PlayingWhen = "go"
	return l.Clients.Fit(plan)
}

func (l *mockLobby) Start(_ context.Context, run participant.Run) { l.kickOff = run.KickOff }

func (mockGame) Name() string        { return "mock" }
func (mockGame) Metrics() metric.Set { return metric.Set{} }
func (mockGame) Schema() play.Schema {
	return play.Schema{Game: "mock", Dimensions: play.Dimensions{X: true, Y: true}, Kinds: []string{"player"}}
}

func (g mockGame) Prepare(driver.Settings) (driver.Game, error) {
	g.players, g.crashed = new(atomic.Int64), new(atomic.Bool)
	game := participant.Of(g)
	if g.lobby != nil {
		g.lobby.Clients, game.Clients = game.Clients, g.lobby
	}
	return game, nil
}

func (g mockGame) NewBot(c driver.BotConfig) driver.Bot {
	return &mockBot{BotConfig: c, crashed: g.crashed, due: c.Start, heard: c.Start}
}

func (g mockGame) NewMatch(c driver.MatchConfig) driver.Match {
	return &mockMatch{mockGame: g, send: c.Send, seated: map[netip.AddrPort]bool{}, greeted: map[netip.AddrPort]bool{}, due: driver.Never}
}

type mockBot struct {
	driver.BotConfig
	crashed    *atomic.Bool
	status     driver.Status
	due, heard time.Duration
}

func (b *mockBot) Status() driver.Status               { return b.status }
func (b *mockBot) Deadline() time.Duration             { return b.due }
func (b *mockBot) Receive(now time.Duration, _ []byte) { b.status.State, b.heard = driver.Playing, now }

func (b *mockBot) Leave(time.Duration) {
	b.Send([]byte("bye"))
	b.status.State = driver.Left
}

func (b *mockBot) Advance(now time.Duration) {
	b.due = now + mockTick
	switch {
	case b.status.State == driver.Joining && now-b.heard >= b.JoinTimeout:
		b.status = driver.Status{State: driver.Failed, Reason: driver.NoAnswer}
	case b.status.State == driver.Playing && now-b.heard >= b.Client.Timeout && b.crashed.Load():
		b.status = driver.Status{State: driver.Dropped, Reason: blame.ServerExited}
	case b.status.State == driver.Playing && now-b.heard >= b.Client.Timeout:
		b.status = driver.Status{State: driver.Dropped, Reason: driver.TimedOut}
	default:
		b.Send([]byte("input"))
	}
}

type mockMatch struct {
	mockGame
	send            func(netip.AddrPort, []byte)
	seated, greeted map[netip.AddrPort]bool
	due             time.Duration
	answers         []answer
}

type answer struct {
	to  netip.AddrPort
	due time.Duration
}

func (m *mockMatch) Deadline() time.Duration {
	if len(m.answers) > 0 {
		return min(m.due, m.answers[0].due)
	}
	return m.due
}

func (*mockMatch) Close(time.Duration) {}

func (m *mockMatch) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	switch leaves := string(packet) == "bye"; {
	case leaves && m.seated[from]:
		delete(m.seated, from)
		m.players.Add(-1)
	case leaves:
		delete(m.greeted, from)
	case m.overload == starves && !m.seated[from] && m.players.Load() >= plantedLimit:
		if !m.greeted[from] {
			m.greeted[from] = true
			m.send(from, []byte("welcome"))
		}
	case !m.seated[from] && (m.overload != isFull || m.players.Load() < plantedLimit):
		m.seated[from], m.due = true, min(m.due, now+mockTick)
		m.players.Add(1)
	case m.overload == answersLate:
		m.answers = append(m.answers, answer{from, now + 10*time.Millisecond*time.Duration(max(m.players.Load()-plantedLimit, 0))})
	}
	if m.lobby != nil && m.players.Load() >= m.lobby.needs {
		m.lobby.kickOff(-1, now)
	}
}

func (m *mockMatch) Advance(now time.Duration) {
	for ; len(m.answers) > 0 && m.answers[0].due <= now; m.answers = m.answers[1:] {
		m.send(m.answers[0].to, []byte("answer"))
	}
	if now >= m.due {
		m.tick(now)
	}
}

func (m *mockMatch) tick(now time.Duration) {
	players, limit, due := m.players.Load(), plantedLimit-m.worn.Load(), m.due
	m.due = now + mockTick
	switch over := players > limit; {
	case over && m.overload <= chatters:
		// A timer fires up to 1 ms late, which would put one player too many right on the limit of 5%.
		m.due = due + mockTick*time.Duration(players)/time.Duration(limit)
	case over && m.overload == freezes && now%(2*time.Second) > 1500*time.Millisecond:
		return
	case over && m.overload == crashes, m.overload == diesAnyway && time.Now().After(m.dieAt):
		m.crashed.Store(true)
	}
	packets := 1
	switch {
	case m.crashed.Load(), m.overload == answersLate:
		packets = 0
	case m.overload == sendsChanges && now/mockTick%4 == 0, m.overload == sendsChangesOfAll && players < 30 && now/mockTick%3 == 0:
		packets = 0
	case m.overload == slowsInBursts:
		packets = 3
	case m.overload == slowsAndSplits:
		packets += int(players) / 10
	}
	for to := range m.seated {
		for range packets {
			m.send(to, []byte("state"))
		}
		if m.overload == chatters && players > plantedLimit/2 {
			m.answers = append(m.answers, answer{to, now + (m.due-now)*3/10})
		}
	}
}

// A trialRamp is a ramp against the mock server. It must be used in a bubble, whose clock stands in for the real one.
type trialRamp struct {
	Ramp
	// lobbyNeeds, above 0, is how many players the match waits for.
	lobbyNeeds int64
	starts     int
	worn       atomic.Int64
}

func (r *trialRamp) plan(t *testing.T, o overload, profile string) (Request, error) {
	t.Helper()
	game := mockGame{overload: o, worn: &r.worn, dieAt: time.Now().Add(12 * time.Second)}
	if r.lobbyNeeds > 0 {
		game.lobby = &mockLobby{needs: r.lobbyNeeds}
	}
	r.Settle, r.Doing = time.Second, func(string) {}
	r.Prepare = func(p *profiles.Profile) (*run.Test, error) { return run.Prepare(p, []driver.Driver{game}) }
	r.Play = func(ctx context.Context, test *run.Test, options run.Options) (*result.Result, error) {
		r.starts++
		return test.Run(ctx, options)
	}
	if !strings.Contains(profile, "network:") {
		profile += ", network: perfect"
	}
	p, err := profiles.Parse([]byte("{driver: mock, transport: direct, behaviour: idle, server: {tick: 100ms}, "+profile+"}"), ".")
	if err != nil {
		t.Fatal(err)
	}
	test, err := r.Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	request, _, err := r.Plan(test, 100, nil)
	request.Resolution, request.Finished = 0.05, func(int, finding.Attempt) {}
	return request, err
}

func TestARampFindsAPlantedLimit(t *testing.T) {
	for name, c := range map[string]struct {
		overload overload
		profile  string
		restarts bool
	}{
		"by its pace alone":             {slowsDown, "bots: 8", false},
		"from a count far beyond it":    {slowsDown, "bots: 90", true},
		"with several packets a tick":   {slowsInBursts, "bots: 8", false},
		"with ever more packets a tick": {slowsAndSplits, "bots: 8", false},
		"by a silence that is not over": {starves, "bots: 8, client: {timeout: 12s}, thresholds: ['ticks_missing{cause=server}.rate < 9', server_gap.max < 1s]", false},
		"by a rule":                     {slowsDown, "bots: 8, thresholds: [server_gap.p50 < 103ms]", false},
		"by the bots that it shuts out": {isFull, "bots: 8, join: {timeout: 2s}", false},
		"by its stalls":                 {freezes, "bots: 8, thresholds: [join_time.max < 5s]", false},
		"by its hitches":                {freezes, "bots: 8", false},
		"by its crash":                  {crashes, "bots: 8, client: {timeout: 2s}, join: {timeout: 2s}", true},
		"with bots that come and go":    {slowsDown, "bots: 8, stay: 5s, rejoin: true", false},
		"with a host beside them":       {slowsDown, "groups: {host: {bots: 1, scale: false}, guests: {bots: 7}}", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				var r trialRamp
				request, err := r.plan(t, c.overload, c.profile)
				if err != nil {
					t.Fatal(err)
				}
				found, err := r.Find(t.Context(), request)
				if err != nil || found.MaxBots < plantedLimit-2 || found.MaxBots > plantedLimit+2 || found.LimitedBy != finding.ByThresholds {
					t.Errorf("found %d bots, limited by %s, after trying %v: %v", found.MaxBots, found.LimitedBy, counts(found), err)
				}
				if restarted := r.starts > 1; restarted != c.restarts {
					t.Errorf("the server was started %d times", r.starts)
				}
			})
		})
	}
}

// retracted reports whether a count passed and then failed.
func retracted(found *finding.Capacity) bool {
	return slices.ContainsFunc(found.Steps, func(s finding.Step) bool { return s.Runs()[0].Verdict == result.Pass && s.Verdict == result.Fail })
}

func TestAPassAtTheVeryLimitIsTakenBack(t *testing.T) {
	for worn, want := range map[int64]int{3: 20, 10: 0} {
		synctest.Test(t, func(t *testing.T) {
			var r trialRamp
			request, _ := r.plan(t, slowsDown, "bots: 11, thresholds: [server_gap.p50 < 103ms]")
			request.Finished = func(bots int, _ finding.Attempt) {
				if bots > plantedLimit {
					r.worn.Store(worn)
				}
			}
			found, err := r.Find(t.Context(), request)
			if want == 0 && (!errors.Is(err, ErrInvalid) || found.Verdict != result.Invalid) {
				t.Errorf("a server that is much worse than it was gets %s: %v", found.Verdict, err)
			}
			if want > 0 && (err != nil || found.MaxBots != want || !retracted(found)) {
				t.Errorf("found %d bots, want %d, after trying %v: %v", found.MaxBots, want, counts(found), err)
			}
		})
	}
}

func TestAServerThatEndsForAnotherReasonHasNoCapacity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r trialRamp
		request, _ := r.plan(t, diesAnyway, "bots: 4, client: {timeout: 2s}, join: {timeout: 2s}, thresholds: [server_gap.p50 < 1s]")
		found, err := r.Find(t.Context(), request)
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "did not recover") || found.Verdict != result.Invalid {
			t.Errorf("%s with %d bots: %v", found.Verdict, found.MaxBots, err)
		}
	})
}

func TestEachTryOfACountThatCrashesTheServerGetsANewOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r trialRamp
		request, _ := r.plan(t, crashes, "bots: 20, client: {timeout: 1s}, join: {timeout: 2s, over: 5s}")
		found, err := r.Find(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range found.Steps {
			if reasons := strings.Join(step.Reasons, "; "); step.Verdict != result.Pass && !strings.Contains(reasons, blame.ServerExited) {
				t.Errorf("%d bots did not pass, since %s", step.Bots, reasons)
			}
		}
	})
}

func TestARampThatIsInterruptedWhileTheServerRecoversSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r trialRamp
		request, _ := r.plan(t, slowsDown, "bots: 16, thresholds: [server_gap.mean < 105ms]")
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		r.Doing = func(what string) {
			if strings.Contains(what, "recover") {
				interrupt()
			}
		}
		if found, err := r.Find(ctx, request); !errors.Is(err, context.Canceled) || found.MaxBots != 16 {
			t.Errorf("found %d bots: %v", found.MaxBots, err)
		}
	})
}

func TestARampRefusesWhatItWouldMisjudge(t *testing.T) {
	for profile, want := range map[string]string{
		"clock: virtual": "needs the real clock",
		"network: {events: [{from: 12s, for: 2s, loss: 50%}]}":            "would meet only some",
		"network: {events: [{until: 1s, loss: 50%}]}":                     "would meet only some",
		"network: {events: [{from: 9s, every: 1s, for: 1ms, loss: 50%}]}": "would meet only some",
		"network: {events: [{every: 5s, for: 1s, loss: 50%}]}":            "use --hold 5s",
		"client: {pause: {at: 3s, for: 1s}}":                              "would meet only some",
		"client: {pause: {at: 1s, every: 4s, for: 1s}}":                   "use --hold 4s",
		"stay: 5s":                                        "set rejoin",
		"thresholds: [packets_down.count < 500]":          "use a rate or a ratio",
		"thresholds: ['server_gap{window=10s}.p99 < 1s']": "use --hold 10s",
		"phases: {a: {from: 1s}}, thresholds: ['server_gap{phase=a}.p99<1s']": "take the phase out",
	} {
		if _, err := new(trialRamp).plan(t, slowsDown, profile); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", profile, err, want)
		}
	}
}

func TestARampTakesTroubleThatEveryStepMeets(t *testing.T) {
	for _, profile := range []string{
		"network: wifi", "network: {events: [{every: 2s, for: 1s, loss: 50%}]}", "client: {pause: {every: 9s, for: 1s}}",
	} {
		if _, err := new(trialRamp).plan(t, slowsDown, profile); err != nil {
			t.Errorf("%s: %v", profile, err)
		}
	}
}
