package run

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/result"
)

// steeredEcho is for the real clock of a synctest bubble.
const steeredEcho = "driver: echo\nbehaviour: hold-keys\ntransport: direct\nnetwork: {rtt: 20ms}\nserver: {match_size: 4}\n"

// A pilot steers a run from the test's goroutine.
type pilot struct {
	*Control
	t *testing.T
}

// until waits for a time of the run, in seconds.
func (p pilot) until(seconds float64) { time.Sleep(time.Duration(seconds*1e9) - p.Elapsed()) }

func (p pilot) setBots(group string, bots int) {
	p.t.Helper()
	if err := p.Steer(group, Change{Bots: &bots}); err != nil {
		p.t.Error(err)
	}
}

func (p pilot) setNetwork(group, spec string) {
	p.t.Helper()
	network, err := networks.Parse(spec, networks.Scope{})
	if err == nil {
		err = p.Steer(group, Change{Network: network})
	}
	if err != nil {
		p.t.Error(err)
	}
}

func (p pilot) expectPlaying(want ...int) {
	p.t.Helper()
	for i, g := range p.Groups() {
		if g.Playing != want[i] || g.Joining != 0 {
			p.t.Errorf("at %v, %s has %d playing and %d joining, want %d and none", p.Elapsed(), g.Name, g.Playing, g.Joining, want[i])
		}
	}
}

// steered runs a test in a bubble, while steer steers it.
func steered(t *testing.T, test *Test, steer func(pilot)) (res *result.Result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		control := test.NewControl()
		var running sync.WaitGroup
		running.Go(func() {
			var err error
			if res, err = test.Run(t.Context(), Options{Control: control, Workers: 4}); err != nil {
				t.Error(err)
			}
		})
		steer(pilot{control, t})
		running.Wait()
	})
	if res == nil {
		t.FailNow()
	}
	return res
}

func TestSteeringAGroupUpAndDown(t *testing.T) {
	game := &echo{}
	res := steered(t, prepared(t, game, steeredEcho+"duration: 9s\nrejoin: true\ngroups: {a: {bots: 3}, b: {bots: 2}}\n"), func(p pilot) {
		p.until(1.5)
		p.setBots("a", 40) // past what one worker is given
		if p.Groups()[0].Joining == 0 {
			t.Error("the change is settled before it has begun")
		}
		p.until(3)
		p.expectPlaying(40, 2)
		if matches := game.openMatches.Load(); matches != 11 {
			t.Errorf("42 bots have %d matches of 4", matches)
		}
		p.setBots("a", 0)
		p.setBots("b", 0)
		p.until(5)
		p.expectPlaying(0, 0)
		if seated := game.seated.Load(); seated != 0 {
			t.Errorf("%d bots went without a goodbye", seated)
		}
		p.setBots("a", 10)
		p.setBots("b", 3)
		p.until(7)
		p.expectPlaying(10, 3)
		if matches := game.openMatches.Load(); matches != 11 {
			t.Errorf("there are %d matches, so the places of those that went were not filled first", matches)
		}
	})
	expectVerdict(t, res, result.Pass, "")
	expect(t, res, "bots_joined{group=a}.count == 50", "bots_joined{group=b}.count == 5", "bots_started.count == 55", "frames_late.count == 0")
	if got, want := fmt.Sprint(res.Steering), "[a: 40 bots a: 0 bots b: 0 bots a: 10 bots b: 3 bots]"; got != want || res.Steering[1].At != result.Seconds(3*time.Second) {
		t.Errorf("the steering is %s, the second at %s; want %s", got, res.Steering[1].At, want)
	}
}

func TestSteeringAGroupThatBeganEmpty(t *testing.T) {
	res := steered(t, prepared(t, &echo{}, steeredEcho+"duration: 3s\ngroups: {spare: {bots: 0, network: {rtt: 100ms}}, a: {bots: 1}}\n"), func(p pilot) {
		p.until(0.5)
		p.setBots("spare", 6)
	})
	expectVerdict(t, res, result.Pass, "")
	expect(t, res, "bots_joined{group=spare}.count == 6", "rtt{group=spare}.min >= 99ms")
}

// However the changes overtake each other, the last one holds and no bot is lost.
func TestChangesInQuickSuccession(t *testing.T) {
	res := steered(t, prepared(t, &echo{}, steeredEcho+"duration: 5s\nbots: 6\njoin: {over: 100ms}\n"), func(p pilot) {
		for i := range 200 {
			p.setBots("default", i*7%13)
			time.Sleep(time.Duration(i*i%29) * time.Millisecond)
		}
		p.setBots("default", 9)
		p.until(4.5)
		p.expectPlaying(9)
	})
	expectVerdict(t, res, result.Pass, "")
	expect(t, res, fmt.Sprint("bots_started.count == ", value(t, res, "bots_joined.count")))
}

func TestSteeringAGroupOntoAnotherNetwork(t *testing.T) {
	const groups = "duration: 6s\ngroups: {a: {bots: 2}, b: {bots: 2}}\nphases: {before: {until: 2s}, after: {from: 3s}}\n"
	res := steered(t, prepared(t, &echo{}, steeredEcho+groups), func(p pilot) {
		p.until(2)
		p.setNetwork("a", "{rtt: 200ms, events: [{from: 2s, for: 100ms, loss: 100%}]}")
		p.setBots("a", 5)
	})
	expect(t, res, "rtt{group=a,phase=before}.max < 50ms", "rtt{group=a,phase=after}.min >= 199ms", "rtt{group=b}.max < 50ms", "packets_dropped{phase=after}.count > 0")
	if len(res.Events) != 1 || res.Events[0].From != 4*time.Second {
		t.Errorf("the events are %v, want one 2s after the change", res.Events)
	}
}

func TestAddedBotsThatCannotJoinCountThoughTheyAreTakenAway(t *testing.T) {
	res := steered(t, prepared(t, &echo{}, steeredEcho+"duration: 8s\nbots: 2\njoin: {over: 10ms, timeout: 1s}\nclient: {timeout: 1s}\n"), func(p pilot) {
		p.until(1)
		p.setBots("default", 0)
		p.until(2)
		p.setNetwork("default", "{loss: 100%}")
		p.setBots("default", 5)
		p.until(2.5)
		p.setBots("default", 3)
		p.until(5)
		p.expectPlaying(0)
		p.setNetwork("default", "perfect")
		p.setBots("default", 3) // Those that failed try again.
		p.until(6)
		p.expectPlaying(3)
	})
	expectVerdict(t, res, result.Fail, "5 of 10 bots failed to join")
}

func TestAStoppedRunMayFailButNeverPass(t *testing.T) {
	for rules, want := range map[string]result.Verdict{
		"[]":                      result.Invalid,
		"[rtt.p50 < 1s]":          result.Invalid,
		"[rtt.p50 < 5ms]":         result.Fail,
		"[snapshots.count > 600]": result.Invalid, // which the whole run would have had
		"[rtt.p50 < 5ms, 'rtt{phase=late}.p50 < 1s']": result.Fail,
	} {
		test := prepared(t, &echo{}, steeredEcho+"duration: 60s\nbots: 2\nphases: {late: {from: 50s}}\nthresholds: "+rules)
		res := steered(t, test, func(p pilot) {
			p.until(2)
			p.Stop()
			if err := p.Steer("default", Change{Bots: new(3)}); !errors.Is(err, ErrOver) {
				t.Errorf("a change after the stop gives %v", err)
			}
		})
		if res.Verdict != want || !res.Partial || res.Run.Elapsed > result.Seconds(3*time.Second) {
			t.Errorf("with %s, the verdict is %s (partial: %t) after %s, want %s: %v", rules, res.Verdict, res.Partial, res.Run.Elapsed, want, res.Reasons)
		}
	}
}

// rowEcho is an echo that notes the row of each bot.
type rowEcho struct {
	echo
	mu    sync.Mutex
	users []string
}

func (a *rowEcho) Prepare(s driver.Settings) (driver.Game, error) {
	_, err := a.echo.Prepare(s)
	return a, err
}

func (a *rowEcho) NewBot(config driver.BotConfig) driver.Bot {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.users = append(a.users, fmt.Sprint(config.Number, "=", config.Data["user"]))
	return a.echo.NewBot(config)
}

func TestAddedBotsGetRowsOfTheirOwn(t *testing.T) {
	file := filepath.Join(t.TempDir(), "users.csv")
	write := func(users string) {
		if err := os.WriteFile(file, []byte("user\n"+strings.ReplaceAll(users, " ", "\n")), 0o600); err != nil {
			t.Error(err)
		}
	}
	write("alfred1 bertha2 carlos3 dorothy4 edward5")
	game := &rowEcho{}
	test := prepared(t, game, steeredEcho+"duration: 2s\njoin: {over: 10ms}\ngroups: {a: {bots: 1}, b: {bots: 1}}\n", "data="+file)
	steered(t, test, func(p pilot) {
		p.setBots("a", 3)
		p.setBots("b", 2)
		expectError(t, p.Steer("a", Change{Bots: new(4)}), "no room", "has 5 rows")
		write("frances6 alfred1 bertha2 carlos3 dorothy4 edward5")
		expectError(t, p.Steer("a", Change{Bots: new(4)}), "has changed")
	})
	slices.Sort(game.users)
	if got, want := strings.Join(game.users, " "), "0=alfred1 1=bertha2 2=carlos3 3=dorothy4 4=edward5"; got != want {
		t.Errorf("the rows are %s, want %s", got, want)
	}
	if masked := test.Mask("edward5"); masked == "edward5" {
		t.Error("the row of an added bot is no secret")
	}
}

func TestChangesThatAreRefused(t *testing.T) {
	users := filepath.Join(t.TempDir(), "users.csv")
	if err := os.WriteFile(users, []byte("user\nalfred1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		profile, group string
		bots           int
		want           string
	}{
		{realEcho, "defualt", 1, `"default"`},
		{realEcho, "default", -1, "fewer than 0"},
		{realEcho, "default", 1 << 62, "at most 200,000"},
		{realEcho + "groups: {a: {bots: 1}, b: {bots: 0, driver: echo}}", "b", 1, "began with none"},
		{realEcho + "groups: {a: {bots: 1, data: " + users + "}, b: {bots: 0}}\nsetup: [{url: 'http://127.0.0.1:1/{data.user}'}]", "b", 1, "has no file"},
		{realEcho + "bots: 2\ntarget: [127.0.0.1:1, 127.0.0.1:2]\nbots_per_target: 3", "default", 7, "6 seats"},
		{virtualEcho, "default", 1, "--clock real"},
	} {
		control := prepared(t, &echo{}, c.profile).NewControl()
		before := control.Groups()
		expectError(t, control.Steer(c.group, Change{Bots: &c.bots}), c.want)
		if !slices.Equal(control.Groups(), before) || control.Changes() != nil {
			t.Errorf("the refusal for %q has changed the run", c.want)
		}
	}
}
