package run

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
)

// accounts gives the data key of a file in which bot N is the user uN.
func accounts(tb testing.TB, rows int) string {
	tb.Helper()
	text, file := "user\n", filepath.Join(tb.TempDir(), "accounts.csv")
	for i := range rows {
		text += fmt.Sprintf("u%d\n", i)
	}
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		tb.Fatal(err)
	}
	return fmt.Sprintf("data: %q\n", file)
}

// matchmaker gives a setup key whose one step, match, asks the handler.
func matchmaker(tb testing.TB, keys string, handler http.HandlerFunc) string {
	tb.Helper()
	server := httptest.NewServer(handler)
	tb.Cleanup(server.Close)
	return fmt.Sprintf("setup: [{name: match, url: '%s/{bot}', save: {target: at}, %s}]\n", server.URL, keys)
}

// A spy is an echo game that is told how each bot is configured.
type spy struct {
	echo
	made func(driver.BotConfig)
}

func (s *spy) Prepare(settings driver.Settings) (driver.Game, error) {
	s.server = settings.Server
	return s, nil
}

func (s *spy) NewBot(config driver.BotConfig) driver.Bot {
	s.made(config)
	return s.echo.NewBot(config)
}

func TestShardsTakeDifferentRows(t *testing.T) {
	users := map[string]int{}
	game := &spy{made: func(c driver.BotConfig) { users[c.Data["user"]] = c.Number }}
	test := prepared(t, game, virtualEcho+"bots: 30\nduration: 2s\n"+accounts(t, 30))
	for index := range 2 {
		ran(t, test, Options{Shard: result.Shard{Index: index, Count: 2}, Workers: 1})
	}
	if len(users) != 30 || users["u17"] != 17 {
		t.Errorf("got %v", users)
	}
	if rows := prepared(t, game, virtualEcho+"bots: 1\n"+accounts(t, 30)).Rows(); rows != 30 {
		t.Errorf("capacity is told of %d rows", rows)
	}
	_, err := Prepare(load(t, virtualEcho+"bots: 31\n"+accounts(t, 30)), []driver.Driver{game})
	expectError(t, err, "has 30 rows below its header, and each of the 31 bots needs its own")
}

func TestEachLifePlaysWhereItIsSent(t *testing.T) {
	t.Parallel()
	servers := []*echoServer{serveEcho(t, loopback, nil), serveEcho(t, loopback, nil)}
	var asked, told atomic.Int64
	setup := matchmaker(t, "", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"at": %q}`, servers[min(asked.Add(1)-1, 1)].addr())
	})
	ctx, stop := context.WithCancel(t.Context())
	game := &spy{made: func(c driver.BotConfig) {
		if c.Saved["target"] != "" && told.Add(1) == 4 {
			stop()
		}
	}}
	first, second := "{target="+servers[0].addr()+"}", "{target="+servers[1].addr()+"}"
	test := prepared(t, game, realEcho+setup+"bots: 1\nduration: 1m\nstay: 20ms\nrejoin: true", "thresholds.0=rtt"+second+".count > 0")
	res := ranUntil(ctx, t, test, Options{}).WithLeftOut()
	expect(t, res, "bots_joined"+first+".ratio == 100%", "bots_joined"+first+".count == 1", "bots_joined"+second+".count >= 2", "setup_time{step=match}.count == 4")
	if sum := res.Targets[servers[0].addr()].BotMicroseconds + res.Targets[servers[1].addr()].BotMicroseconds; sum != res.BotMicroseconds || servers[0].stop() != 1 {
		t.Errorf("the targets had %d µs of %d", sum, res.BotMicroseconds)
	}
}

func TestABotFailsOnceHoweverOftenItTries(t *testing.T) {
	t.Parallel()
	server := serveEcho(t, loopback, nil)
	var asked sync.Map
	setup := matchmaker(t, "", func(w http.ResponseWriter, r *http.Request) {
		if _, again := asked.LoadOrStore(r.URL.Path, true); !again || r.URL.Path == "/0" {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprintf(w, `{"at": %q}`, server.addr())
	})
	res := ran(t, prepared(t, &echo{}, realEcho+setup+"bots: 4\nduration: 1m\nstay: 10ms\njoin: {over: 0, retries: 2, retry_after: 10ms}"), Options{})
	expect(t, res, "bots_started.count == 4", "bots_joined.count == 3", `bots_failed{cause="match: 429"}.ratio == 25%`, "join_retries.count == 5")
}

func TestBotsComeBackAfterAnOutageIfTheyRetry(t *testing.T) {
	const outage = virtualEcho + "bots: 60\nduration: 30s\nrejoin: true\nrejoin_after: 2s\nclient: {timeout: 1s}\njoin: {timeout: 1s, retry_after: 4s}\n" +
		"network: {events: [{from: 2s, for: 11s, loss: 100%}]}\nphases: {rush: {from: 13s, until: 15s}}"
	expect(t, ran(t, prepared(t, &echo{}, outage), Options{}), "bots_joined.count == 60", "bots_failed.count == 60")
	expect(t, ran(t, prepared(t, &echo{}, outage, "join.retries=9"), Options{}), "bots_joined.count == 120", "bots_started.count == 120", "bots_failed.count == 0",
		"bots_joined{phase=rush}.count > 10", "bots_joined{phase=rush}.count < 50")
	// A try that the run has no time for is a failure.
	expect(t, ran(t, prepared(t, &echo{}, outage, "join.retries=9", "duration=12s"), Options{}), "bots_failed.count == 60")
}

func TestAQueueHoldsUpNeitherTheEndNorAStop(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		server := serveEcho(t, loopback, nil)
		var asked atomic.Int64
		ctx, stop := context.WithCancel(t.Context())
		setup := matchmaker(t, "timeout: 1h", func(w http.ResponseWriter, r *http.Request) {
			if asked.Add(1) == 1 {
				fmt.Fprintf(w, `{"at": %q}`, server.addr())
				return
			}
			if r.URL.Query().Has("stop") {
				stop()
			}
			<-r.Context().Done()
		})
		const profile = realEcho + "bots: 1\nduration: 400ms\nstay: 10ms\nrejoin: true\njoin: {over: 0}\n"
		expect(t, ran(t, prepared(t, &echo{}, profile+setup), Options{}), "bots_joined.count == 1", "bots_failed.count == 0")
		if asked.Load() == 0 {
			t.Fatal("nobody asked, so nothing would stop the next run")
		}
		stopped := ranUntil(ctx, t, prepared(t, &echo{}, profile+strings.Replace(setup, "{bot}", "?stop", 1), "duration=1h"), Options{})
		expect(t, stopped, "bots_started.count == 1", "bots_failed.count == 0")
	})
}

func TestAStepThatNeverEndsIsTimed(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		server := serveEcho(t, loopback, nil)
		var asked atomic.Int64
		setup := matchmaker(t, "timeout: 1h", func(w http.ResponseWriter, r *http.Request) {
			if asked.Add(1) > 1 {
				<-r.Context().Done()
			}
			fmt.Fprintf(w, `{"at": %q}`, server.addr())
		})
		res := ran(t, prepared(t, &echo{}, realEcho+setup+"bots: 1\nduration: 1500ms\nstay: 10ms\nrejoin: true"), Options{})
		expect(t, res, "setup_time{step=match}.count == 2", "setup_time.max > 250ms")
	})
}

func TestACauseThatTheProfileNamesIsNoSecret(t *testing.T) {
	file := filepath.Join(t.TempDir(), "accounts.csv")
	if err := os.WriteFile(file, []byte("mood\nout\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	const profile = virtualEcho + "bots: 1\nduration: 8s\nnetwork: {events: [{from: 1s, until: 8s, loss: 100%}]}\nthresholds: ['bots_dropped{cause=timed out}.count == 0']"
	expectVerdict(t, ran(t, prepared(t, &echo{}, profile, "data="+file), Options{}), result.Fail, "was broken")
}

func TestSourcesAreDealtInTurn(t *testing.T) {
	t.Parallel()
	server := serveEcho(t, loopback, nil)
	setup := matchmaker(t, "", func(w http.ResponseWriter, r *http.Request) {
		if want := map[string]string{"/0": "127.0.0.2:", "/1": "127.0.0.3:", "/2": "127.0.0.2:"}[r.URL.Path]; !strings.HasPrefix(r.RemoteAddr, want) {
			t.Errorf("bot %s logged in from %s", r.URL.Path, r.RemoteAddr)
		}
		fmt.Fprintf(w, `{"at": %q}`, server.addr())
	})
	test := prepared(t, &echo{}, realEcho+setup+"bots: 3\nstay: 10ms\njoin: {over: 0}\nsource: 127.0.0.2..127.0.0.3")
	if err := test.CheckMachine(); err != nil {
		t.Skip(err) // macOS has only the one address on loopback
	}
	ran(t, test, Options{})
	server.stop()
	sockets := map[netip.Addr]int{}
	for client := range server.clients {
		sockets[client.Addr()]++
	}
	if got := fmt.Sprint(sockets); got != "map[127.0.0.2:2 127.0.0.3:1]" {
		t.Errorf("got %s", got)
	}
}

func TestWhatThisMachineLacksIsRefusedBeforeABotStarts(t *testing.T) {
	game := &spy{made: func(driver.BotConfig) { t.Error("a bot was made") }}
	_, err := prepared(t, game, realEcho+"source: 192.0.2.1\nsetup: [{url: '{env.LOADBOT_TEST_UNSET}/'}]").Run(t.Context(), Options{})
	expectError(t, err, "the variable LOADBOT_TEST_UNSET is empty", "this machine cannot send from 192.0.2.1")
}
