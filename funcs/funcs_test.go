package funcs_test

import (
	"context"
	"errors"
	"math"
	"net"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	plans "github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

func TestFunctionsPlayThroughTheirLinks(t *testing.T) {
	for name, game := range map[string]funcs.Game{
		"datagrams": {Serve: serveEcho, Play: ping("udp")},
		"streams":   {Serve: serveStreams, Play: ping("tcp"), Streams: true},
		"a library's own socket": {Play: ping("udp"), Serve: func(_ context.Context, server *funcs.Server) error {
			conn, err := server.PionV3().ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(strings.Split(server.Addr(), ":")[0])})
			if err != nil {
				return err
			}
			return echoPackets(conn)
		}},
	} {
		game.Metrics = pingMetrics
		t.Run(name+" on vnet", func(t *testing.T) {
			res, _ := playFaked(t, driverOf(game), "stay=900ms", "rejoin=true")
			// A packet waits for the worker's next millisecond, each way.
			expect(t, res, result.Pass, "bots_joined.count >= 6", "rtt.min >= 39ms", "rtt.p50 <= 43ms", "rtt.count > 200")
		})
		t.Run(name+" on the machine's network", func(t *testing.T) {
			t.Parallel()
			res, _ := play(t, driverOf(game), "transport=udp", "duration=30s", "stay=200ms", "late_frames_allowed=100%")
			expect(t, res, result.Pass, "bots_joined.count == 3", "rtt.min >= 39ms")
		})
	}
}

func TestLossShowsAsEachProtocolHasIt(t *testing.T) {
	const lossy = "network={rtt: 40ms, loss: 10%}"
	res, _ := playFaked(t, driverOf(funcs.Game{Serve: serveEcho, Play: ping("udp"), Metrics: pingMetrics}), lossy)
	expect(t, res, result.Pass, "packets_dropped.count > 20", "rtt.max < 45ms")
	res, _ = playFaked(t, driverOf(funcs.Game{Serve: serveStreams, Play: ping("tcp"), Streams: true, Metrics: pingMetrics}), lossy, "duration=5s", "thresholds=[ticks_missing.count >= 0]")
	expect(t, res, result.Pass, "retransmissions.count > 20", "rtt.p90 > 60ms")
}

func TestFunctionsTestATarget(t *testing.T) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	go echoPackets(conn) //nolint:errcheck // it ends with the socket
	res, _ := play(t, driverOf(funcs.Game{Play: ping("udp"), Metrics: pingMetrics}), "target="+conn.LocalAddr().String(), "duration=30s", "stay=200ms", "late_frames_allowed=100%")
	expect(t, res, result.Pass, "bots_joined.count == 3", "rtt.min >= 39ms")
}

func TestThePilotFollowsPlans(t *testing.T) {
	const tick = time.Second / 60
	res, _ := playFaked(t, driverOf(funcs.Game{Serve: serveEcho, Metrics: pingMetrics, Play: func(ctx context.Context, bot *funcs.Bot) error {
		pilot := bots.NewPilot(bot.BotConfig, tick, func(view *plans.View) { view.Self.Alive = true })
		go ping("udp")(ctx, bot) //nolint:errcheck // it ends with the life
		for ; ctx.Err() == nil; time.Sleep(tick) {
			if step := pilot.Step(bot.Now()); step.Move != (plans.Vec{}) {
				bot.Recorder.Count(metric.Shots, bot.Now(), 1)
			}
		}
		return nil
	}}))
	expect(t, res, result.Pass, "plans.count >= 6", "plans_late.count == 0", "shots.count > 100")
}

func TestSamplesOfAMetricThatIsNotListedAreToldOf(t *testing.T) {
	res, _ := playFaked(t, driverOf(funcs.Game{Play: ping("udp"), Serve: func(ctx context.Context, server *funcs.Server) error {
		server.Recorder.Count(metric.Custom(1), 0, 1)
		server.Recorder.Count(metric.Custom(0), 0, 7)
		return serveEcho(ctx, server)
	}, Metrics: metric.Set{Custom: []metric.Definition{{Name: "rooms", Kind: metric.Counter}}}}))
	expect(t, res, result.Pass, `"the samples of metric.Custom(1), rtt were left out`, "rooms.count == 7")
}

func TestTicksAreTimedBySystem(t *testing.T) {
	serve := func(system string) func(context.Context, *funcs.Server) error {
		return func(ctx context.Context, server *funcs.Server) error {
			go func() {
				for ticks, due := server.NewTicks(), time.Tick(20*time.Millisecond); ctx.Err() == nil; {
					ticks.Begin(<-due)
					time.Sleep(time.Millisecond)
					ticks.Enter(system)
					time.Sleep(3 * time.Millisecond)
					ticks.End()
				}
			}()
			return serveEcho(ctx, server)
		}
	}
	game := funcs.Game{Serve: serve("physics"), Systems: []string{"inputs", "physics"}, Play: ping("udp"), Metrics: pingMetrics}
	res, _ := playFaked(t, driverOf(game), "server.tick=20ms")
	expect(t, res, result.Pass, "tick_time.min == 4ms", "tick_time.max == 4ms", "tick_overruns.count == 0", "match_ticks.count >= 99")
	if systems := res.Ticks.Systems; systems[1].Name != "physics" || math.Abs(systems[1].Share-0.75) > 1e-9 {
		t.Errorf("the systems are %+v, want three quarters in physics", systems)
	}
	res, _ = playFaked(t, driverOf(game), "server.tick=3ms")
	expect(t, res, result.Pass, "tick_overruns.ratio == 100%")

	game.Serve = serve("phisics")
	res, _ = playFaked(t, driverOf(game))
	expect(t, res, result.Invalid, `"did you mean "physics"`)
}

func TestHowABotEnds(t *testing.T) {
	after := func(then func(context.Context) error) func(context.Context, *funcs.Bot) error {
		return func(ctx context.Context, bot *funcs.Bot) error {
			go ping("udp")(ctx, bot) //nolint:errcheck // it ends with the life
			time.Sleep(time.Second)
			return then(ctx)
		}
	}
	for name, c := range map[string]struct {
		play    func(context.Context, *funcs.Bot) error
		verdict result.Verdict
		want    []string
	}{
		"it returns early": {after(func(context.Context) error { return nil }), result.Fail, []string{`bots_dropped{cause="bot returned early"}.count == 3`}},
		"it never dials": {func(ctx context.Context, bot *funcs.Bot) error {
			bot.Joined()
			<-ctx.Done()
			return nil
		}, result.Fail, []string{`"the client sent nothing over its link`}},
		"an error": {after(func(context.Context) error { return errors.New("kicked") }), result.Fail, []string{"bots_dropped{cause=kicked}.count == 3"}},
		"an error with its address": {func(_ context.Context, bot *funcs.Bot) error {
			return &net.OpError{Op: "read", Source: &net.UDPAddr{Port: bot.Number}, Addr: &net.UDPAddr{Port: 7}, Err: errors.New("no")}
		}, result.Fail, []string{`"3 of 3 bots failed to join: read :7: no`}},
		"an error once it is told to": {after(func(ctx context.Context) error { <-ctx.Done(); return net.ErrClosed }), result.Pass, nil},
		"a panic":                     {after(func(context.Context) error { panic("oh") }), result.Fail, []string{`"the bot panicked: oh`, `"funcs_test.go`}},
		"a panic as it leaves":        {after(func(ctx context.Context) error { <-ctx.Done(); panic("oh") }), result.Fail, []string{`"bot panicked`}},
		"it ignores its context":      {after(func(context.Context) error { time.Sleep(time.Minute); return nil }), result.Fail, []string{`"bot ignored its context`}},
		"it never says that it is in": {func(ctx context.Context, bot *funcs.Bot) error {
			conn, _ := bot.DialPacket()
			_, err := conn.WriteTo(nil, nil)
			<-ctx.Done()
			return err
		}, result.Fail, []string{`"must call Joined`}},
		"it floods its recorder": {func(ctx context.Context, bot *funcs.Bot) error {
			for range participant.SamplesMax + 1 {
				bot.Recorder.Count(metric.Shots, 0, 1)
			}
			return ping("udp")(ctx, bot)
		}, result.Invalid, []string{`"samples in a tick`}},
		"it dials TCP unannounced": {ping("tcp"), result.Fail, []string{`"set Streams`}},
	} {
		t.Run(name, func(t *testing.T) {
			res, _ := playFaked(t, driverOf(funcs.Game{Serve: serveEcho, Play: c.play, Metrics: pingMetrics}))
			expect(t, res, c.verdict, c.want...)
		})
	}
}

func TestAQuietServerIsToldFromADeadOne(t *testing.T) {
	// The bot takes itself to be in the game as soon as it has a socket.
	eager := func(ctx context.Context, bot *funcs.Bot) error {
		bot.Joined()
		return ping("udp")(ctx, bot)
	}
	// The server answers for a tenth of every second, until a time.
	bursts := func(until time.Duration) driver.Driver {
		return driverOf(funcs.Game{Play: eager, Metrics: pingMetrics, Serve: func(_ context.Context, server *funcs.Server) error {
			conn, err := server.ListenPacket()
			for packet := make([]byte, 8); err == nil; {
				var from net.Addr
				if _, from, err = conn.ReadFrom(packet); err == nil && server.Now() < until && server.Now()%time.Second < 100*time.Millisecond {
					_, err = conn.WriteTo(packet, from)
				}
			}
			return err
		}})
	}
	res, _ := playFaked(t, bursts(time.Hour), "duration=3900ms")
	expect(t, res, result.Pass, "ticks_missing.count == 0")
	res, _ = playFaked(t, bursts(4*time.Second), "duration=6s")
	expect(t, res, result.Fail, `"the server fell silent`)
	res, _ = playFaked(t, bursts(0))
	expect(t, res, result.Fail, `"the server fell silent`)
	res, _ = playFaked(t, bursts(0), "client.timeout=1s")
	expect(t, res, result.Fail, "bots_dropped.count == 3")
}

func TestHowAServerEnds(t *testing.T) {
	after := func(then func() error) func(context.Context, *funcs.Server) error {
		return func(ctx context.Context, server *funcs.Server) error {
			go serveEcho(ctx, server) //nolint:errcheck // it ends with the socket
			time.Sleep(1900 * time.Millisecond)
			return then()
		}
	}
	for name, c := range map[string]struct {
		serve   func(context.Context, *funcs.Server) error
		verdict result.Verdict
		want    []string
	}{
		"an error in the last moment": {after(func() error { return errors.New("disk full") }), result.Fail, []string{`"exited during the run: disk full`, "bots_dropped.count == 3"}},
		"a panic":                     {after(func() error { panic("oh") }), result.Fail, []string{`"the server panicked: oh`}},
		"it ignores its context":      {after(func() error { time.Sleep(time.Minute); return net.ErrClosed }), result.Pass, []string{`"ignores its context`}},
	} {
		t.Run(name, func(t *testing.T) {
			res, _ := playFaked(t, driverOf(funcs.Game{Serve: c.serve, Play: ping("udp"), Metrics: pingMetrics}))
			expect(t, res, c.verdict, c.want...)
		})
	}
	for want, serve := range map[string]func(context.Context, *funcs.Server) error{
		"before it opened a socket: no map": func(context.Context, *funcs.Server) error { return errors.New("no map") },
		"opened no socket":                  func(ctx context.Context, _ *funcs.Server) error { <-ctx.Done(); return ctx.Err() },
	} {
		if _, err := playFaked(t, driverOf(funcs.Game{Serve: serve, Play: ping("udp")})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestAServerThatCrashesWithNoBotOnItFailsTheRun(t *testing.T) {
	for ending, want := range map[error]result.Verdict{errors.New("disk full"): result.Fail, nil: result.Pass} {
		serve := func(ctx context.Context, server *funcs.Server) error {
			go serveEcho(ctx, server) //nolint:errcheck // it ends with the socket
			time.Sleep(3 * time.Second)
			return ending
		}
		synctest.Test(t, func(t *testing.T) {
			d := driverOf(funcs.Game{Serve: serve, Play: ping("udp"), Metrics: pingMetrics})
			test, err := prepare(d, "duration=5s", "stay=1s", "thresholds=[bots_dropped.count == 0]")
			if err != nil {
				t.Fatal(err)
			}
			res, _ := test.Run(t.Context(), run.Options{Control: test.NewControl()}) // With a Control, the run outlasts its bots.
			expect(t, res, want, "bots_dropped.count == 0", `"exited during the run`)
		})
	}
}

func TestARunThatIsStoppedWhileItsServerStartsIsInvalid(t *testing.T) {
	loading := func(ctx context.Context, _ *funcs.Server) error { <-ctx.Done(); return ctx.Err() }
	synctest.Test(t, func(t *testing.T) {
		test, err := prepare(driverOf(funcs.Game{Serve: loading, Play: ping("udp"), Metrics: pingMetrics}), "thresholds=[bots_joined.count > 0]")
		if err != nil {
			t.Fatal(err)
		}
		control := test.NewControl()
		time.AfterFunc(time.Second, control.Stop)
		res, err := test.Run(t.Context(), run.Options{Control: control})
		if err != nil || !res.Partial {
			t.Fatalf("there is no partial result: %v", err)
		}
		expect(t, res, result.Invalid, `"the run was stopped after 0s`, `"no bot had started`)
	})
}

func TestAServerThatExitsOnItsOwnDoesNotPass(t *testing.T) {
	d := driverOf(funcs.Game{Play: ping("udp"), Serve: func(_ context.Context, server *funcs.Server) error {
		_, err := server.ListenPacket()
		time.Sleep(100 * time.Millisecond)
		return errors.Join(err, errors.New("disk full"))
	}})
	p, err := profiles.Load(profiles.Request{Name: "-", Stdin: strings.NewReader("driver: ping")})
	if err != nil {
		t.Fatal(err)
	}
	server, err := run.PrepareStandalone(p, []driver.Driver{d})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		res, _ := server.Serve(t.Context(), run.ServeOptions{Address: "127.0.0.1:0", Listening: func(string) {}})
		expect(t, res, result.Invalid, `"disk full`)
	})
}

func TestGoroutinesThatStarveAreTheTestersFault(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	res, _ := play(t, driverOf(funcs.Game{Serve: serveEcho, Metrics: pingMetrics, Play: func(ctx context.Context, bot *funcs.Bot) error {
		// Each yields often, so the worker's timer keeps it punctual.
		for bot.Joined(); ctx.Err() == nil; time.Sleep(time.Millisecond) {
			for until := bot.Now() + time.Millisecond; bot.Now() < until; {
				bot.Joined()
			}
		}
		return nil
	}}), "bots=60", "duration=500ms")
	expect(t, res, result.Invalid, `"the bots fell behind`)
}

func TestWhatCannotRunIsRefused(t *testing.T) {
	both := driverOf(funcs.Game{Serve: serveEcho, Play: ping("udp")})
	for _, c := range []struct {
		driver        driver.Driver
		setting, want string
	}{
		{both, "clock=virtual", "package loadbottest"},
		{both, "transport=direct", "use vnet or udp"},
		{both, "options.speed=3", `unknown key "speed"`},
		{driverOf(funcs.Game{Serve: serveEcho}), "seed=1", "has no bots"},
		{driverOf(funcs.Game{Play: ping("udp")}), "seed=1", "--target"},
	} {
		if _, err := prepare(c.driver, c.setting); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives the error %v, want %q", c.setting, err, c.want)
		}
	}
}
