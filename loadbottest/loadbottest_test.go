package loadbottest_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/loadbottest"
	_ "github.com/loadbot-project/loadbot/loadbottest/plugins"
)

// sleepy has bots that count a correction each time that options.every has passed.
var sleepy = funcs.Driver("sleepy", func(settings driver.Settings) (funcs.Game, error) {
	options := struct {
		Every time.Duration `key:"every"`
		Leak  bool          `key:"leak"`
		Fault string        `key:"fault"`
		// Drain is how long a goroutine of the server goes on after its context.
		Drain time.Duration `key:"drain"`
	}{Every: time.Second}
	err := settings.Options.Decode(&options)
	return funcs.Game{
		Metrics: metric.Set{Standard: []metric.ID{metric.Corrections}},
		Serve: func(ctx context.Context, server *funcs.Server) error {
			context.AfterFunc(ctx, func() { time.Sleep(options.Drain) })
			if options.Leak {
				go func() { select {} }()
			}
			if options.Fault != "" {
				return errors.New(options.Fault)
			}
			conn, err := server.ListenPacket()
			for packet := make([]byte, 1); err == nil; {
				var from net.Addr
				if _, from, err = conn.ReadFrom(packet); err == nil {
					_, err = conn.WriteTo(packet, from)
				}
			}
			return err
		},
		Play: func(ctx context.Context, bot *funcs.Bot) error {
			conn, server := bot.DialPacket()
			for bot.Joined(); ctx.Err() == nil; time.Sleep(options.Every) {
				bot.Recorder.Count(metric.Corrections, bot.Now(), 1)
				_, _ = conn.WriteTo([]byte{1}, server) // as lossy as UDP is
			}
			return nil
		},
	}, err
})

var brief = []string{"bots=2", "duration=10s", "join.over=0s", "behaviour=idle"}

func TestFunctionsGetVirtualTime(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	figures := loadbottest.Run(t, loadbottest.Config{Driver: sleepy, Settings: brief, Out: out})
	if n := figures.Value("corrections.count"); n != 20 {
		t.Errorf("two bots counted %v seconds of ten", n)
	}
	var saved struct {
		Digest  string
		Metrics map[string]struct{}
		Run     struct {
			Clock    string
			NoDigest string `json:"no_digest"`
			Started  time.Time
		}
	}
	data, err := os.ReadFile(filepath.Join(out, "result.json"))
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	_, timed := saved.Metrics["tick_time"]
	if err != nil || saved.Digest != "" || timed || saved.Run.Clock != "virtual" || !strings.Contains(saved.Run.NoDigest, "goroutines") || time.Since(saved.Run.Started) > time.Hour {
		t.Errorf("the saved result is %+v, with the error %v", saved, err)
	}
}

func TestAShippedDriverPlaysFromAPluginProcess(t *testing.T) {
	if n := loadbottest.Run(t, loadbottest.Config{Profile: "steady", Settings: []string{"bots=3", "behaviour.process=true"}}).Value("bots_joined.count"); n != 3 {
		t.Errorf("%v bots joined, want 3", n)
	}
}

func TestTuneRecommends(t *testing.T) {
	config := loadbottest.Config{Driver: sleepy, Settings: append(slices.Clip(brief), "duration=2s"), Thresholds: []string{"corrections.rate < 3"}}
	candidates := loadbottest.Tune(t, config, loadbottest.Sweep{Vary: []string{"options.every=250ms,500ms,1s"}, Seeds: 2})
	for i, want := range []struct {
		pass, recommended bool
		rate              float64
	}{{false, false, 4}, {true, false, 2}, {true, true, 1}} {
		c := candidates[i]
		if rate := c.Means["corrections.rate"]; c.Pass != want.pass || c.Recommended != want.recommended || rate < want.rate || rate > 1.02*want.rate {
			t.Errorf("got %+v, want %+v", c, want)
		}
	}
}

func TestSeedsArePooledAndCompared(t *testing.T) {
	config := loadbottest.Config{Driver: sleepy, Settings: brief, Seeds: 3, Out: t.TempDir()}
	if n := loadbottest.Run(t, config).Value("bots_joined.count"); n != 6 {
		t.Errorf("%v bots joined on three seeds, want 6", n)
	}
	baseline := filepath.Join(config.Out, "result.json")
	config.Out = ""
	loadbottest.Run(t, config).Compare(baseline, 0.1)
	wantFailure(t, "corrections.rate", func() {
		config.Settings = append(slices.Clip(brief), "options.every=500ms")
		loadbottest.Run(t, config).Compare(baseline, 0.1)
	})
}

func TestHuntFailsOnlyOnWhatItFinds(t *testing.T) {
	config := loadbottest.Config{Driver: sleepy, Settings: append(slices.Clip(brief), "duration=2s"), Thresholds: []string{"corrections.rate < 3"}}
	loadbottest.Hunt(t, config, loadbottest.Search{Within: []string{"rtt=0..50ms"}, Runs: 20})
	wantFailure(t, "packets_dropped.count == 0", func() {
		config.Thresholds = []string{"packets_dropped.count == 0"}
		loadbottest.Hunt(t, config, loadbottest.Search{Within: []string{"loss=0..90%"}, Runs: 20})
	})
}

func TestExplainTellsOfAFunction(t *testing.T) {
	if story := loadbottest.Explain(t, loadbottest.Config{Driver: sleepy, Settings: brief}, 1); !strings.Contains(story, "corrections 10") {
		t.Error("the story lacks the bot's corrections")
	}
}

func TestAGoroutineThatIsAboutToEndIsNoLeak(t *testing.T) {
	loadbottest.Run(t, loadbottest.Config{Driver: sleepy, Settings: append([]string{"options.drain=4s"}, brief...)})
}

// wantFailure runs the test again in another process, where it calls fail too.
func wantFailure(t *testing.T, want string, fail func()) {
	t.Helper()
	if os.Getenv("LOADBOTTEST_FAIL") != "" {
		fail()
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
	cmd.Env = append(os.Environ(), "LOADBOTTEST_FAIL=1")
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), want) {
		t.Errorf("want a failure with %q, got %v:\n%s", want, cmd.ProcessState, output)
	}
}

// What fails a test can only be seen from outside it.
func TestWhatFailsTheTest(t *testing.T) {
	cases := map[string]loadbottest.Config{
		"✗ corrections.count == 0":           {Thresholds: []string{"corrections.count == 0"}},
		"1 started at loadbottest_test.go:":  {Settings: []string{"options.leak=true"}},
		"opened a socket: no map":            {Settings: []string{"options.leak=true", "options.fault=no map"}},
		`Config.Settings[4]`:                 {Settings: []string{"bost=3"}},
		"cannot follow a test's virtual":     {Settings: []string{"behaviour.process=true"}},
		"Config.Thresholds[0]: rule \"tick_": {Thresholds: []string{"tick_time.max < 1ms"}},
	}
	if config, inside := cases[os.Getenv("LOADBOTTEST_CASE")]; inside {
		config.Driver, config.Settings = sleepy, slices.Concat(brief, config.Settings)
		loadbottest.Run(t, config)
		return
	}
	for want := range cases {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestWhatFailsTheTest")
		cmd.Env = append(os.Environ(), "LOADBOTTEST_CASE="+want)
		if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), want) {
			t.Errorf("want a failure with %q, got %v:\n%s", want, cmd.ProcessState, output)
		}
	}
}
