package run

import (
	"net/netip"
	"os"
	"runtime"
	"testing"
	"time"
	"weak"

	"go.uber.org/goleak"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/result"
)

// An audit wraps a game, to see what its bots and matches leave behind. It is for one worker.
type audit struct {
	driver.Driver
	driver.Game
	lives       []weak.Pointer[auditedBot]
	openMatches int
	timeout     time.Duration
	// seatedAtClose counts the players that matches still had when they closed.
	seatedAtClose int
}

type auditedBot struct{ driver.Bot }

type auditedMatch struct {
	driver.Match
	audit *audit
	// seated holds the addresses that it has heard from and not vacated.
	seated map[netip.AddrPort]bool
}

func (a *audit) Prepare(settings driver.Settings) (_ driver.Game, err error) {
	a.Game, err = a.Driver.Prepare(settings)
	a.timeout = settings.Server.Timeout
	return a, err
}

func (a *audit) NewBot(config driver.BotConfig) driver.Bot {
	bot := &auditedBot{a.Game.NewBot(config)}
	a.lives = append(a.lives, weak.Make(bot))
	return bot
}

func (a *audit) NewMatch(config driver.MatchConfig) driver.Match {
	m := &auditedMatch{audit: a, seated: map[netip.AddrPort]bool{}}
	config.Vacate = func(addr netip.AddrPort) { delete(m.seated, addr) }
	m.Match = participant.Of(a.Game).Gated.NewMatch(config)
	a.openMatches++
	return m
}

func (m *auditedMatch) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	m.seated[from] = true
	m.Match.Receive(now, from, packet)
}

func (m *auditedMatch) Close(now time.Duration) {
	// A player whose goodbyes were all lost is no leak, if the server times it out.
	for end := now + m.audit.timeout + time.Second; now < end; m.Advance(now) {
		now = max(now, min(m.Deadline(), end))
	}
	m.audit.openMatches--
	m.audit.seatedAtClose += len(m.seated)
	m.Match.Close(now)
}

// held counts the bots that something still refers to.
func (a *audit) held() (bots int) {
	runtime.GC()
	for _, life := range a.lives {
		if life.Value() != nil {
			bots++
		}
	}
	return bots
}

func TestASoakWithChurnLeaksNothing(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	game := &audit{Driver: arena()}
	s := prepared(t, game, `
clock: virtual
transport: vnet
duration: 30s
rejoin: true
groups:
  visitors: {bots: 5, stay: 4s, network: wifi, behaviour: {name: skirmish, process: true}}
  hoppers: {bots: 7, stay: 300ms, network: bad}
  tunnel: {bots: 3, network: {rtt: 50ms, events: [{from: 5s, until: 11s, loss: 100%}]}}
thresholds: [bots_dropped.count == 3]
`).newSession(Options{Workers: 1})
	res, err := s.run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	expectVerdict(t, res, result.Pass, "")
	expect(t, res, "bots_joined.count > 150", "bots_joined{group=tunnel}.count == 6", "corrections{cause=unexplained}.count == 0")
	if held := game.held(); held != 0 || game.seatedAtClose != 0 || game.openMatches != 0 {
		t.Errorf("%d of %d bots are still held, %d players kept their seats and %d matches are open",
			held, len(game.lives), game.seatedAtClose, game.openMatches)
	}
}

func TestChurnOverUDPLeaksNoSocket(t *testing.T) {
	test := prepared(t, &echo{}, realEcho+"bots: 6\nduration: 300ms\njoin: {over: 0s}\nstay: 20ms\nrejoin: true\n"+targeting(serveEcho(t, loopback, nil).addr()))
	before, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Skip("this system does not list open files")
	}
	res := ran(t, test, Options{})
	if after, _ := os.ReadDir("/dev/fd"); len(after) > len(before) {
		t.Errorf("%v lives left %d files open", value(t, res, "bots_joined.count"), len(after)-len(before))
	}
}
