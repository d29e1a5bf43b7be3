//go:build long && linux

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/loadbot-project/loadbot/driver"
	_ "github.com/loadbot-project/loadbot/internal/behaviour/process" // lets behaviours run in other processes
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

type (
	who string
	how string
)

const (
	nobody   who = ""
	tester   who = "tester"
	uplink   who = "uplink"
	downlink who = "downlink"
	server   who = "server"
	client   who = "client"
	plugin   who = "plugin"

	// A stall ends within the time-outs, and the others last. Since a run must
	// end, the tester's silence is a stall that outlasts the time-outs. A link's
	// is an outage that does, and its crash one that never ends.
	stall   how = "stall"
	silence how = "silence"
	crash   how = "crash"
	partial how = "partial loss"
)

const (
	duration = 4 * time.Second
	timeout  = 1500 * time.Millisecond
	stallFor = time.Second
	outlasts = timeout + 500*time.Millisecond
)

type when struct {
	name     string
	at       time.Duration
	settings []string
}

var (
	joining    = when{"while joining", 0, nil}
	midRun     = when{"mid-run", time.Second, nil}
	rejoining  = when{"across a rejoin", time.Second, []string{"stay=1700ms", "rejoin=true"}}
	lastSecond = when{"in the last second", duration - 900*time.Millisecond, nil}
)

// names finds the words in which a result lays something on each party.
var names = map[who]*regexp.Regexp{
	tester:   regexp.MustCompile(`the tester may be to blame|the bots fell behind|the run was stopped`),
	uplink:   regexp.MustCompile(`uplink`),
	downlink: regexp.MustCompile(`downlink`),
	server:   regexp.MustCompile(`server (fell silent|exited|shut down)|no answer from`),
	client:   regexp.MustCompile(`client(\.pause|s stopped| (exited|hung|sent nothing|stopped))`),
	plugin:   regexp.MustCompile(`plugin|of the plans .* came late`),
}

type cell struct {
	driver string
	who    who
	how    how
	when   when
}

// want gives the verdict, and whether the party must be named. Where the bots
// play on and only a rule breaks, the figures speak, and nobody need be.
func (c cell) want() (verdict result.Verdict, named bool) {
	lasting := c.how == silence || c.how == crash
	switch {
	case c.who == nobody:
		return result.Pass, false
	case c.who == tester, c.who == plugin && lasting:
		return result.Invalid, true
	case c.who == plugin:
		return result.Pass, true // Bots hold their last plan, and a warning says so.
	case c.driver == "arena" && c.who == client && c.when.at == lastSecond.at:
		return result.Fail, false // The server's journal has the figures of a bot that is frozen.
	case c.driver == "exec" && c.who == uplink:
		return result.Fail, false // This game's server never drops a player.
	}
	return result.Fail, lasting
}

func TestEachFaultIsLaidOnItsParty(t *testing.T) {
	var cells []cell
	for _, driver := range []string{"arena", "exec"} {
		for _, when := range []when{joining, midRun, rejoining, lastSecond} {
			cells = append(cells, cell{driver, nobody, "no fault", when})
			for _, who := range []who{tester, uplink, downlink, server, client, plugin} {
				for _, how := range []how{stall, silence, crash, partial} {
					// An arena client has no process but the tester's to crash.
					if driver != "arena" || who != client || how != crash {
						cells = append(cells, cell{driver, who, how, when})
					}
				}
			}
		}
	}
	var running errgroup.Group
	running.SetLimit(6) // They mostly sleep, but many programs that start together make each other late.
	for _, c := range cells {
		running.Go(func() error {
			t.Run(fmt.Sprint(c.driver, "/", c.who, "/", c.how, "/", c.when.name), c.test)
			return nil
		})
	}
	_ = running.Wait() // The subtests report.
}

func (c cell) runsPrograms() bool { return c.driver == "exec" || c.who == plugin }

func (c cell) test(t *testing.T) {
	if !c.runsPrograms() {
		// With no process to wait for, the real clock can be a fake one.
		synctest.Test(t, func(t *testing.T) { c.check(t) })
	} else {
		testenv.Undisturbed(t, func(t *testenv.Attempt) { c.check(t) })
	}
}

func (c cell) check(tb testing.TB) {
	tb.Helper()
	verdict, said := c.play(tb)

	want, mustName := c.want()
	if want == result.Fail && c.when.at == 0 && strings.Contains(said, "had no samples") {
		want = result.Invalid // Nobody played, so the rules prove nothing either way.
	}
	if want == result.Fail && strings.Contains(said, "came only once their program was told to end") {
		want = result.Invalid // On a busy machine, the one line about a loss may be read only after its client was told to end.
	}
	if verdict != want {
		tb.Errorf("the verdict is %s, want %s", verdict, want)
	}
	if c.who == tester {
		said = botsOwnWords.ReplaceAllString(said, "") // They tell what the bot saw, and advise nothing.
	}
	for party, words := range names {
		switch named := words.MatchString(said); {
		case party == tester && c.who == plugin && want == result.Invalid: // A plugin's failure stops the run.
		case named && party != c.who:
			tb.Errorf("the %s is blamed", party)
		case !named && party == c.who && (mustName || lostBots.MatchString(said)):
			tb.Errorf("the %s is not named", party)
		}
	}
	if tb.Failed() {
		tb.Log("\n" + said)
	}
}

var (
	botsOwnWords = regexp.MustCompile(`(?m)^(bot \d+:|\d+ of \d+ bots ).*`)
	lostBots     = regexp.MustCompile(`lost the connection|failed to join: no answer|ticks_missing`)
)

// play returns the verdict and all that was said of it. A server that never
// answers makes an error, which stands for a failure here.
func (c cell) play(tb testing.TB) (result.Verdict, string) {
	tb.Helper()
	start := time.Now().Add(500 * time.Millisecond) // time to start the server and the plugin
	fault := func(party who) planted {
		if party != c.who {
			return planted{}
		}
		return planted{c.how, start.Add(c.when.at)}
	}
	p, err := profiles.Load(profiles.Request{Name: "-", Stdin: strings.NewReader(c.profile(tb, fault))})
	if err == nil {
		p, err = p.With(c.when.settings...)
	}
	if err != nil {
		tb.Fatal(err)
	}
	ctx, stop := context.WithCancel(tb.Context())
	defer stop()
	shipped := drivers.Shipped()
	d := shipped[slices.IndexFunc(shipped, func(d driver.Driver) bool { return d.Name() == c.driver })]
	test, err := run.Prepare(p, []driver.Driver{hooked{d, testerHook(fault(tester), stop), fault(server)}})
	if err != nil {
		tb.Fatal(err)
	}
	res, err := test.Run(ctx, run.Options{StartAt: start, Workers: 2})
	if err != nil {
		return result.Fail, err.Error()
	}
	said := slices.Concat(res.Warnings, res.Notes)
	for _, b := range res.Blame {
		// A real machine may hold the tester up in any cell.
		if who(b.Party) != c.who && (who(b.Party) != tester || !c.runsPrograms()) {
			tb.Errorf("the %s has the blame for %+v", b.Party, b)
		}
	}
	for _, reason := range res.Reasons {
		said = append(said, reason.Text)
	}
	return res.Verdict, strings.Join(said, "\n")
}

func testerHook(p planted, stop func()) func() {
	return func() {
		switch since := time.Since(p.At); {
		case p.How == "" || since < 0:
		case p.How == stall:
			time.Sleep(stallFor - since)
		case p.How == silence:
			time.Sleep(outlasts - since)
		case p.How == crash:
			stop()
		case p.How == partial:
			time.Sleep(400*time.Millisecond - since%(450*time.Millisecond))
		}
	}
}

func (c cell) profile(tb testing.TB, fault func(who) planted) string {
	tb.Helper()
	program := func(party who, address string) string {
		planted, err := json.Marshal(fault(party))
		if err != nil {
			tb.Fatal(err)
		}
		return fmt.Sprintf("[%q, %s, %q, %q]", os.Args[0], party, planted, address)
	}
	text := fmt.Sprintf("driver: %s\nbots: 2\nduration: %v\njoin: {over: 0s, timeout: %v}\nnetwork: {rtt: 20ms, events: [%s]}\n"+
		"client: {timeout: %[3]v%[5]s}\n", c.driver, duration, timeout, c.linkEvent(), c.pause())
	if c.who == tester {
		text += "late_frames_allowed: 3%\n" // Less than a second of it must tell.
	}
	if c.who == plugin {
		text += fmt.Sprintf("behaviour: {name: faulty, command: %s}\n", program(plugin, "-"))
	}
	const rules = "thresholds: [join_time.max < 400ms, snapshot_gap.max < 400ms, input_latency.max < 400ms"
	switch {
	case c.driver == "exec":
		return text + rules + ", inputs_lost.count == 0, snapshots_lost.count == 0]\n" + fmt.Sprintf(`options:
  command: %s
  server: %s
  metrics: [snapshot_gap, input_latency, inputs_lost]
  custom_metrics: {snapshots_lost: {kind: counter}}
  plans: true
  schema: {tick_rate: 10} # so that only a long wait makes the tester late
  stop_timeout: 500ms
server: {tick: 100ms}
`, program(client, "{address}"), program(server, "{address}"))
	case c.who == plugin:
		return text + rules + "]\n"
	}
	return text + rules + fmt.Sprintf(", snapshot_gap.max < 90ms, inputs_repeated.count < 5]\nserver: {timeout: %v}\n", timeout)
}

func (c cell) linkEvent() string {
	direction := map[who]string{uplink: "up", downlink: "down"}[c.who]
	if direction == "" {
		return ""
	}
	return fmt.Sprintf("{from: %v, direction: %s, %s}", c.when.at, direction, map[how]string{
		stall:   fmt.Sprintf("until: %v, extra_delay: %v", c.when.at+stallFor, stallFor),
		silence: fmt.Sprintf("until: %v, loss: 100%%", c.when.at+outlasts),
		crash:   "loss: 100%",
		partial: "loss: 60%",
	}[c.how])
}

// pause is an arena client's fault.
func (c cell) pause() string {
	if c.driver != "arena" || c.who != client {
		return ""
	}
	at := max(c.when.at, time.Millisecond)
	return map[how]string{
		stall:   fmt.Sprintf(", pause: {at: %v, for: %v}", at, stallFor),
		silence: fmt.Sprintf(", pause: {at: %v, for: 1m}", at),
		partial: fmt.Sprintf(", pause: {at: %v, for: 150ms, every: 200ms}", at),
	}[c.how]
}
