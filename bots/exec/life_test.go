package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
)

// A fakeLink is also the endpoint, and carries nothing.
type fakeLink struct {
	target *path.Target
}

func (l *fakeLink) Target() *path.Target                       { return l.target }
func (l *fakeLink) Open(_ time.Duration, t *path.Target) error { l.target = t; return nil }
func (*fakeLink) address() string                              { return "127.0.0.1:40000" }
func (*fakeLink) close()                                       {}

// nobody takes what the watchdog finds.
type nobody struct{}

func (nobody) Waits() *watchdog.Waits                      { return nil }
func (nobody) Unsure(string)                               {}
func (nobody) Stalled(watchdog.Stall)                      {}
func (nobody) LongGap(metric.ID, blame.Interval)           {}
func (nobody) TesterStalls(time.Duration) []blame.Interval { return nil }

// A story is 10 s of play, with time-outs of 5 s and 8 s. Both ends send every
// 10 ms until their time, and a client that is not told otherwise ends when asked.
type story struct {
	clientUntil, serverUntil time.Duration
	serverResumes            time.Duration
	many, noTarget           bool
	// says is printed at the start, and then happens at its time.
	says string
	at   time.Duration
	then func(*bench, *bot)
}

func (s story) play(t *testing.T) string {
	t.Helper()
	bots := 1
	if s.many {
		bots = 2
	}
	bench, way := newBench(t, bots), &fakeLink{}
	g := bench.game
	g.groups, g.options.Schema = []*group{bench.group}, declare.DefaultSchema()
	g.realtime = &realtimeRunner{ctx: t.Context()}
	g.run.Find = func(context.Context, string) (*path.Target, error) { return nil, path.ErrNotAllowed }
	if !s.noTarget {
		way.target = new(path.Target)
	}
	b := g.newBot(driver.BotConfig{JoinTimeout: 8 * time.Second, Client: driver.ClientSettings{Timeout: 5 * time.Second}}, participant.Life{Group: bench.group.name, Wake: func() {}, Path: new(path.Path)})
	b.client, b.link, b.endpoint, b.server = bench.client, way, way, new(server)
	bench.members[0].inbox, bench.group.options.StopTimeout = &b.inbox, 2*time.Second
	bench.print(s.says)

	now, watched := time.Duration(0), false
	for ; now < time.Minute; now += 10 * time.Millisecond {
		if now == s.at && s.then != nil {
			s.then(bench, b)
		}
		if now < cmp.Or(s.clientUntil, time.Hour) && bench.exitStatus.Load() == nil {
			b.watchdog.Sent(0, path.Up, now)
			b.watchdog.Delivered(0, path.Up, now)
		}
		if (now < cmp.Or(s.serverUntil, time.Hour) || now >= cmp.Or(s.serverResumes, time.Hour)) && way.target != nil {
			b.watchdog.Sent(0, path.Down, now)
			b.watchdog.Delivered(0, path.Down, now)
			b.Receive(now, nil)
		}
		if b.status.State == driver.Playing && !watched {
			watched = true
			b.watchdog.Start(now, nobody{}, metric.Discard{})
		}
		if now == 10*time.Second {
			b.Leave(now)
		}
		if bench.dismissed.Load() && bench.exitStatus.Load() == nil {
			bench.exit(errors.New("signal: terminated"), true)
			bench.finish()
		}
		b.Advance(now)
		if b.status.State > driver.Playing {
			break
		}
	}
	return fmt.Sprint(cmp.Or(b.status.Reason, "left"), " at ", now.Round(time.Second))
}

func TestALifeEndsWithThePartyAtFault(t *testing.T) {
	const late, neverSends, joined = 9900 * time.Millisecond, -1, `{"joined": 0}`
	crash := errors.New("exit status 3")
	crashes := func(b *bench, _ *bot) { b.exit(crash, false); b.finish() }
	says := func(line string) func(*bench, *bot) { return func(b *bench, _ *bot) { b.print(line) } }
	serverEnds := func(err error) func(*bench, *bot) { return func(_ *bench, b *bot) { b.server.exit(err, false) } }
	for name, c := range map[string]struct {
		story
		want string
	}{
		"all goes well":                     {story{}, "left at 10s"},
		"the server dies":                   {story{serverUntil: 2 * time.Second}, "timed out at 7s"},
		"and the client then gives up":      {story{serverUntil: 2 * time.Second, clientUntil: 3 * time.Second}, "timed out at 7s"},
		"the server dies at the end":        {story{serverUntil: late}, "timed out at 15s"},
		"it crashes with packets under way": {story{at: late, then: serverEnds(crash)}, "server exited at 10s"},
		"it ends with its last player":      {story{serverUntil: late, at: 10100 * time.Millisecond, then: serverEnds(nil)}, "left at 10s"},
		"the client hangs":                  {story{clientUntil: 2 * time.Second}, "client hung at 7s"},
		"and the server then falls silent":  {story{clientUntil: 300 * time.Millisecond, serverUntil: time.Second}, "client hung at 5s"},
		"the client hangs at the end":       {story{clientUntil: late}, "client hung at 15s"},
		"the client only listens":           {story{clientUntil: 30 * time.Millisecond}, "left at 10s"},
		"the client crashes at the end":     {story{at: late, then: crashes}, "client exited (exit status 3) at 10s"},
		"it joins without its link": {
			story{many: true, says: joined, clientUntil: neverSends, serverUntil: neverSends}, "client sent nothing at 5s"},
		"it joins so near the end": {
			story{many: true, at: 7 * time.Second, then: says(joined), clientUntil: neverSends, serverUntil: neverSends}, "client sent nothing at 10s"},
		"it names no server":             {story{noTarget: true}, "client named no server at 8s"},
		"it names one that is forbidden": {story{noTarget: true, says: `{"connect": "127.0.0.1:1"}`}, "target not allowed at 0s"},
		"it names its own address":       {story{says: `{"connect": "127.0.0.1:40000"}`}, "left at 10s"},
		"one of many never joins":        {story{many: true}, "client never joined at 8s"},
		"one of many is lost":            {story{many: true, says: joined, at: 3 * time.Second, then: says(`{"left": 0}`)}, "client left at 3s"},
		"one of many says goodbye":       {story{many: true, says: joined, at: 11 * time.Second, then: says(`{"left": 0}`)}, "left at 11s"},
		"one of many does not":           {story{many: true, says: joined}, "left at 12s"},
		"its process crashes meanwhile":  {story{many: true, says: joined, at: 11 * time.Second, then: crashes}, "client exited (exit status 3) at 11s"},
	} {
		if got := c.play(t); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestAClientHasTimeToReportTheSilenceThatItLeavesIn(t *testing.T) {
	const resumes = 11 * time.Second
	told := true
	s := story{serverUntil: 9 * time.Second, serverResumes: resumes, at: resumes + 50*time.Millisecond}
	s.then = func(b *bench, _ *bot) { told = b.dismissed.Load() }
	if got := s.play(t); got != "left at 11s" || told {
		t.Errorf("%s, and 50 ms after the silence the client had been told to end: %v", got, told)
	}
}

func TestALifeThatMayHaveBeenSpentInALobbyGetsANote(t *testing.T) {
	for name, c := range map[string]struct {
		says, playingWhen string
		noted             bool
	}{
		"nothing shows play":    {"Waiting for players\n", "", true},
		"the profile awaits it": {"Waiting for players\n", "Race started", false},
		"the client measures":   {roundTrip + "\n", "", false},
	} {
		var g *game
		story{says: c.says, then: func(b *bench, _ *bot) { g, b.game.options.PlayingWhen = b.game, c.playingWhen }}.play(t)
		notes := strings.Join(g.notes.all(), "\n")
		if noted := strings.Contains(notes, "lobby") && strings.Contains(notes, "Waiting for players"); noted != c.noted || !c.noted && notes != "" {
			t.Errorf("%s: the notes are %q", name, notes)
		}
	}
}
