package run

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
)

// onEchoPy has cores play a program that answers each datagram, and counts it in the sender's snapshots.
const onEchoPy = `
driver: echo
behaviour: hold-keys
clock: virtual
dir: ../../bots/exec/testdata/virtual
duration: 2s
warmup: 1s
join: {over: 0s}
network: {rtt: 80ms}
options:
  server: [python3, echo.py, "{port}", udp]
  metrics: [snapshots]
`

const pingPy = `[python3, ping.py, "{port}", udp, select]`

// counting is echo with a metric of its own, which each life counts once.
type counting struct{ *echo }

func (c counting) Prepare(s driver.Settings) (driver.Game, error) {
	_, err := c.echo.Prepare(s)
	if err == nil {
		err = s.Options.Decode(new(struct{}))
	}
	return c, err
}

func (c counting) Metrics() metric.Set {
	set := c.echo.Metrics()
	set.Custom = []metric.Definition{{Name: "lives", Kind: metric.Counter}}
	return set
}

func (c counting) NewBot(config driver.BotConfig) driver.Bot {
	config.Recorder.Count(metric.Custom(0), time.Second, 1)
	return c.echo.NewBot(config)
}

func prepareMixed(tb testing.TB, text string, settings ...string) (*Test, error) {
	tb.Helper()
	testenv.Program(tb, "python3")
	return Prepare(load(tb, text, settings...), []driver.Driver{counting{&echo{}}, exec.Driver, arena()})
}

func ranMixed(tb testing.TB, options Options, text string, settings ...string) *result.Result {
	tb.Helper()
	test, err := prepareMixed(tb, text, settings...)
	if err != nil {
		tb.Fatal(err)
	}
	return ran(tb, test, options)
}

func TestCoresPlayAProgramOnTheVirtualClockAndRepeat(t *testing.T) {
	const profile = onEchoPy + "  bots_per_server: 3\ngroups: {near: {bots: 2}, far: {bots: 4, network: {rtt: 200ms, jitter: 10ms}}}"
	res := ranMixed(t, Options{Workers: 1}, profile)
	expect(t, res, "bots_joined.count == 6", "bots_joined{target=server-1}.count == 3", "lives.count == 6", "samples_rejected.count == 0",
		"rtt{group=near}.min == 80ms", "rtt{group=near}.max == 80ms", "rtt{group=far}.p50 > 190ms",
		// Half are the bots' own word, and half the server's.
		"snapshots{group=near}.count == 240")
	if again := ranMixed(t, Options{Workers: 2}, profile); res.Digest == "" || again.Digest != res.Digest {
		t.Errorf("the digests are %q and %q", res.Digest, again.Digest)
	}
}

func TestCoresAreDroppedByAServerThatExits(t *testing.T) {
	const server = `[python3, -c, "import os, runpy, threading; threading.Timer(%v, os._exit, [1]).start(); runpy.run_path('echo.py')", "{port}", udp]`
	for _, seconds := range []float64{1.5, 1.95} {
		res := ranMixed(t, Options{}, onEchoPy+"bots: 2", "options.server="+fmt.Sprintf(server, seconds))
		expectVerdict(t, res, result.Fail, "server exited")
	}
}

const withPrograms = onEchoPy + `
groups:
  cheap: {bots: 5}
  real:
    bots: 2
    driver: exec
    network: {rtt: 40ms}
    options:
      command: ` + pingPy + `
      metrics: [rtt]
      custom_metrics: {pings: {kind: counter, roles: {gate: rate}}, reconnects: {kind: counter}}
      patterns: [{match: rtt, metric: pings}]
`

func TestGroupsOfTwoDriversShareAServerAndAreReportedApart(t *testing.T) {
	res := ranMixed(t, Options{}, withPrograms, `thresholds=["pings{group=real}.rate == 10", rtt.max < 81ms, snapshots.count > 0]`)
	expectVerdict(t, res, result.Pass, "")
	expect(t, res, "rtt{group=cheap}.min == 80ms", "rtt{group=real}.max < 41ms", "rtt{group=real}.count == 20",
		"lives{group=cheap}.count == 5", "lives{group=real}.count == 0", "snapshots{group=real}.count == 20")
	for _, f := range []result.Figure{{Metric: "pings", Group: "cheap"}, {Metric: "shots", Group: "real"}, {Metric: "pings", Stat: result.Rate}} {
		if res.Doubt(f) == "" {
			t.Errorf("%s passes for measured", f)
		}
	}
	if gated := fmt.Sprint(result.Gated(res)); !strings.Contains(gated, "pings{group=real}.rate") || strings.Contains(gated, "pings.rate") {
		t.Errorf("compare would fail on %s", gated)
	}
	if res.Run.Driver != "echo+exec" {
		t.Errorf("the driver is given as %s", res.Run.Driver)
	}
}

// Only the run shows that it is the clients who report pings, and not the server.
func TestARateIsNotThinnedOutByBotsThatDoNotReportIt(t *testing.T) {
	const profile = onEchoPy + "  command: " + pingPy + `
  custom_metrics: {pings: {kind: counter}}
  patterns: [{match: rtt, metric: pings}]
groups: {real: {bots: 1}, cheap: {bots: 9, driver: echo}}
`
	for text, reason := range map[string]string{"pings.rate < 5": "thin the rate out", "pings{group=cheap}.count == 0": "nothing reported pings{group=cheap}"} {
		res := ranMixed(t, Options{}, profile, "driver=exec", "options.metrics=[snapshots, rtt]", `thresholds=["`+text+`"]`)
		expectVerdict(t, res, result.Invalid, reason)
	}
}

func TestAMixThatCannotWorkIsRefused(t *testing.T) {
	for setting, want := range map[string]string{
		"thresholds=[shots.rate < 1]":                            `driver exec does not measure shots for the group "real": select a group that has it, as in shots{group=cheap}.rate`,
		`thresholds=["pings{group=cheap}.count < 1"]`:            `driver echo does not measure pings for the group "cheap"`,
		"thresholds=[reconnects.count == 0]":                     `does not measure reconnects for the group "cheap"`,
		"options.command=[python3]":                              `unknown key "command"`,
		"groups.real.driver=exe":                                 `unknown driver "exe": did you mean "exec"?`,
		"groups.real.options.server=[python3]":                   "move options.server to the profile's own options",
		"groups.real.options.bots_per_process=0":                 "groups.real.options.bots_per_process: must be at least 1",
		"groups.real.options.custom_metrics.lives={kind: gauge}": `has a metric "lives" whose kind`,
		"options.server=[]":                                      "it must start the server too",
		"transport=vnet":                                         "use --transport udp",
	} {
		_, err := prepareMixed(t, withPrograms, setting)
		expectError(t, err, want)
	}
	_, err := Prepare(load(t, "options: {server: [python3]}"), []driver.Driver{arena()})
	expectError(t, err, "add the Driver of package bots/exec")
}

func TestEachGroupsBehaviourKnowsItsOwnGame(t *testing.T) {
	const profile = virtualEcho + "groups: {walkers: {bots: 1}, shooters: {bots: 1, driver: arena}}\n"
	for group, works := range map[string]bool{"walkers": false, "shooters": true} {
		if _, err := prepareMixed(t, profile, "groups."+group+".behaviour={name: sequence, params: {steps: [{fire: 1s}]}}"); (err == nil) != works {
			t.Errorf("told to fire, the %s give the error %v", group, err)
		}
	}
}

// withServerOption has an option of that name, which means something else.
type withServerOption struct {
	*echo
	Server string `key:"server"`
}

func (w *withServerOption) Prepare(s driver.Settings) (driver.Game, error) {
	return w.echo, s.Options.Decode(w)
}

func TestADriversOwnServerOptionStartsNothing(t *testing.T) {
	d := &withServerOption{echo: &echo{}}
	test, err := Prepare(load(t, virtualEcho+"options: {server: europe}"), []driver.Driver{d, exec.Driver})
	if err != nil || d.Server != "europe" || len(test.Lineup().Commands) > 0 {
		t.Errorf("the driver got %q, with the error %v", d.Server, err)
	}
}
