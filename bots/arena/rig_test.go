package arena

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/server"
)

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// A rig is the arena driver with places for a test to reach in. It runs on the
// real engine, on the virtual clock.
type rig struct {
	Client
	embedded *server.Server

	// step replaces the clients' game.Step.
	step stepper
	// scripts replace the behaviours of the bots with these numbers.
	scripts map[int]script
	// onBot and onMatch may change a config, and wrap what is made of it.
	onBot   func(config *driver.BotConfig)
	wrapBot func(*bot) driver.Bot
	onMatch func(config *driver.MatchConfig)
	// The server stands still from stallFrom until stallUntil.
	stallFrom, stallUntil time.Duration

	diaries []*diary
}

func (r *rig) Name() string { return "arena" }

func (r *rig) Prepare(settings driver.Settings) (game driver.Game, err error) {
	r.embedded, err = server.New(settings.Server)
	return r, err
}

func (r *rig) NewBot(config driver.BotConfig) driver.Bot {
	d := &diary{Recorder: config.Recorder, bot: config.Number}
	r.diaries, config.Recorder = append(r.diaries, d), d
	if s := r.scripts[config.Number]; s != nil {
		config.Planner = &scripted{script: s}
	}
	if r.onBot != nil {
		r.onBot(&config)
	}
	if r.step == nil {
		r.step = game.Step
	}
	b := newBot(config, r.step)
	if r.wrapBot != nil {
		return r.wrapBot(b)
	}
	return b
}

func (r *rig) NewMatch(config driver.MatchConfig) driver.Match {
	if r.onMatch != nil {
		r.onMatch(&config)
	}
	return &stalling{Match: r.embedded.NewMatch(config), from: r.stallFrom, until: r.stallUntil}
}

// play runs a profile, which is changed as by --set.
func (r *rig) play(t tester, profile string, settings ...string) outcome {
	t.Helper()
	p, err := profiles.Parse([]byte("clock: virtual\n"+profile), "")
	if err == nil {
		p, err = p.With(settings...)
	}
	if err != nil {
		t.Fatalf("the test's profile is wrong: %v", err)
	}
	test, err := run.Prepare(p, []driver.Driver{r})
	if err != nil {
		t.Fatalf("Prepare: %v", err)
	}
	res, err := test.Run(context.Background(), run.Options{Workers: 1})
	if err != nil {
		t.Fatalf("Run: %v", err)
	}
	return outcome{t, res, strings.Join(settings, " ")}
}

// An outcome is a result that a test asks questions of.
type outcome struct {
	t tester
	*result.Result
	settings string
}

func (o outcome) value(figure string) float64 {
	o.t.Helper()
	value, err := rule.Value(o.Result, figure)
	if err != nil {
		o.t.Fatalf("%s: %v", o.settings, err)
	}
	return value
}

// within checks that a figure lies from low to high.
func (o outcome) within(figure string, low, high float64) {
	o.t.Helper()
	if got := o.value(figure); got < low || got > high {
		o.t.Errorf("%s: %s = %v, want %v to %v", o.settings, figure, got, low, high)
	}
}

func (o outcome) is(figure string, want float64) {
	o.t.Helper()
	o.within(figure, want, want)
}

// sound checks what must hold of every run.
func (o outcome) sound() outcome {
	o.t.Helper()
	for _, counter := range []string{
		"corrections{cause=unexplained}", "hits_denied{cause=unexplained}", "bots_dropped", "bots_failed", "journal_overflow",
	} {
		o.is(counter+".count", 0)
	}
	return o
}

func seed(n int) string { return fmt.Sprint("seed=", n) }

// A diary keeps one bot's figures second by second, however long the run.
type diary struct {
	metric.Recorder
	bot     int
	seconds []second
	totals  [metric.JournalOverflow + 1]int
}

type second struct{ depths, ticks, repeats, corrections int }

func (d *diary) at(t time.Duration) *second {
	for int(t/time.Second) >= len(d.seconds) {
		d.seconds = append(d.seconds, second{})
	}
	return &d.seconds[t/time.Second]
}

func (d *diary) Observe(id metric.ID, at time.Duration, value float64) {
	if id == metric.InputQueueDepth {
		d.at(at).depths += int(value)
		d.at(at).ticks++
	}
	d.Recorder.Observe(id, at, value)
}

func (d *diary) Count(id metric.ID, at time.Duration, n int) {
	d.totals[id] += n
	if id == metric.InputsRepeated {
		d.at(at).repeats += n
	}
	d.Recorder.Count(id, at, n)
}

func (d *diary) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	d.totals[id] += n
	if id == metric.Corrections {
		d.at(at).corrections += n
	}
	d.Recorder.CountCause(id, at, cause, n)
}

// A script gives the keys to hold until the next view.
type script func(view *play.View) play.Step

type scripted struct {
	script script
	plan   play.Plan
	due    time.Duration
}

func (s *scripted) Ask(view *play.View) {
	step := s.script(view)
	step.Ticks = max(step.Ticks, 1)
	s.plan.Steps, s.due = append(s.plan.Steps[:0], step), view.Time+play.PlanDelay
}

func (s *scripted) Answer(now time.Duration) *play.Plan {
	if now < s.due {
		return nil
	}
	return &s.plan
}

// stalling is a match whose process is stopped for a while. Its socket keeps
// what comes meanwhile.
type stalling struct {
	driver.Match
	from, until time.Duration
	waiting     []func(now time.Duration)
}

func (s *stalling) Deadline() time.Duration {
	deadline := s.Match.Deadline()
	if deadline >= s.from && deadline < s.until {
		return s.until
	}
	return deadline
}

func (s *stalling) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	if now >= s.from && now < s.until {
		kept := append([]byte(nil), packet...)
		s.waiting = append(s.waiting, func(now time.Duration) { s.Match.Receive(now, from, kept) })
		return
	}
	s.Match.Receive(now, from, packet)
}

func (s *stalling) Advance(now time.Duration) {
	for _, deliver := range s.waiting {
		deliver(now)
	}
	s.waiting = nil
	for s.Match.Deadline() <= now {
		s.Match.Advance(now)
	}
}

type watched struct {
	*bot
	see  func(*client)
	tick int64
}

func (w *watched) Receive(now time.Duration, packet []byte) {
	w.bot.Receive(now, packet)
	if c := &w.client; c.begun && c.inbound.tick > w.tick && !w.leaving() {
		w.tick = c.inbound.tick
		w.see(c)
	}
}

// watching calls see after each snapshot that a bot applies.
func watching(see func(*client)) func(*bot) driver.Bot {
	return func(b *bot) driver.Bot { return &watched{bot: b, see: see} }
}
