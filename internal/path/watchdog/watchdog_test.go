package watchdog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/netem"
)

const (
	ms   = time.Millisecond
	life = 20 * time.Second
	port = 7777
)

// A log is the owner and the recorder of a watchdog.
type log struct {
	metric.Discard
	lost    map[blame.Party]time.Duration
	samples map[metric.ID][]float64
	counts  map[string]int
	tester  []blame.Interval
	waits   *Waits
	notes   []string
}

func start() (*Watchdog, *log) {
	w, l := new(Watchdog), &log{lost: map[blame.Party]time.Duration{}, samples: map[metric.ID][]float64{}, counts: map[string]int{}}
	w.Start(0, l, l)
	return w, l
}

func (l *log) Stalled(s Stall)                             { l.lost[s.Party] += s.Lost }
func (l *log) TesterStalls(time.Duration) []blame.Interval { return slices.Clone(l.tester) }
func (l *log) Waits() *Waits                               { return l.waits }
func (l *log) Unsure(note string)                          { l.notes = append(l.notes, note) }

func (l *log) Observe(id metric.ID, _ time.Duration, value float64) {
	l.samples[id] = append(l.samples[id], value)
}

func (l *log) LongGap(id metric.ID, gap blame.Interval) {
	l.Observe(id, gap.Until, metric.Ms(gap.Length()))
}

func (l *log) CountCause(_ metric.ID, _ time.Duration, cause string, n int) { l.counts[cause] += n }

func (l *log) String() string {
	var parts []string
	for party, lost := range l.lost {
		parts = append(parts, fmt.Sprint(party, " ", lost.Round(time.Second)))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

// A sender says whether a side sends in some millisecond, having just been sent something or not.
type sender func(now time.Duration, prompted bool) bool

func every(period time.Duration) sender {
	return func(now time.Duration, _ bool) bool { return now%period == 0 }
}

func at(times ...time.Duration) sender {
	return func(now time.Duration, _ bool) bool { return slices.Contains(times, now) }
}

func answers(_ time.Duration, prompted bool) bool { return prompted }

// slowing ticks at 20 Hz for 8 s, and then each tick takes a quarter longer than the last.
func slowing() sender {
	due, tick := time.Duration(0), 50*ms
	return func(now time.Duration, _ bool) bool {
		if now < due {
			return false
		}
		if now > 8*time.Second {
			tick += min(tick/4, 100*ms)
		}
		due = now + tick
		return true
	}
}

// but silences a sender for a length from a time on, and again after each period.
func (s sender) but(from, length, period time.Duration) sender {
	return func(now time.Duration, prompted bool) bool {
		return (now < from || (now-from)%period >= length) && s(now, prompted)
	}
}

// after starts a sender late.
func (s sender) after(delay time.Duration) sender {
	return func(now time.Duration, prompted bool) bool { return now >= delay && s(now-delay, prompted) }
}

func (s sender) or(other sender) sender {
	return func(now time.Duration, prompted bool) bool { return s(now, prompted) || other(now, prompted) }
}

// talk plays a life over links with no delay, whose uplink carries what it lets through.
func talk(w *Watchdog, client, server, uplink sender, each func(time.Duration)) {
	talkDropping(netem.Outage, w, client, server, uplink, each)
}

func talkDropping(why netem.Drop, w *Watchdog, client, server, uplink sender, each func(time.Duration)) {
	var prompted [2]bool
	for now := ms; now < life; now += ms {
		for i, sends := range []sender{client, server} {
			d, speaks := tcp.Direction(i), sends(now, prompted[i])
			prompted[d] = false
			if !speaks {
				continue
			}
			w.Sent(port, d, now)
			if d == tcp.Up && uplink != nil && !uplink(now, true) {
				w.Fate(d, now, &netem.Fate{Drop: why})
				continue
			}
			w.Fate(d, now, &netem.Fate{Copies: 1, Due: [2]time.Duration{now}})
			w.Delivered(port, d, now)
			prompted[1-d] = true
		}
		if each != nil {
			each(now)
		}
	}
	w.Stop(life)
}

func TestAStallIsToldFromRest(t *testing.T) {
	const second, once = time.Second, time.Hour
	answer := sender(answers)
	doomClient, doomServer := every(28*ms), every(28*ms).after(14*ms)
	for name, c := range map[string]struct {
		client, server, uplink sender
		want                   string
	}{
		"steady":                               {client: every(16 * ms), server: every(50 * ms)},
		"a freeze in mid-run":                  {every(16 * ms), every(50*ms).but(5*second, 2*second, once), nil, "server 2s"},
		"a freeze at the end":                  {every(16 * ms), every(50*ms).but(18*second, once, once), nil, "server 2s"},
		"a server that slows for good":         {every(16 * ms), every(50*ms).but(5*second, once, once).or(every(second)), nil, "server 15s"},
		"a server that slows little by little": {every(16 * ms), slowing(), nil, "server 11s"},
		"freezes on end, with a slow client":   {every(second), every(50*ms).but(4*second, 3950*ms, 4*second), nil, "server 16s"},
		"a server in bursts":                   {client: every(16 * ms), server: every(20*ms).but(100*ms, 900*ms, second)},
		"a server that loads":                  {client: every(16 * ms), server: every(50*ms).but(60*ms, 3*second, once)},
		"a client's hang":                      {every(16*ms).but(5*second, 2*second, once), answer, nil, "client 2s"},
		"an outage":                            {every(16 * ms), answer, answer.but(5*second, 2*second, once), "uplink 0s"},
		"an outage at the end":                 {every(16 * ms), answer, answer.but(18*second, once, once), "uplink 2s"},
		"both sides, one after the other": {
			every(16*ms).but(9*second, second, once), every(50*ms).but(5*second, 2*second, once), nil, "client 1s, server 2s"},

		// SuperTuxKart's clients only acknowledge. Before a race, some get four gaps of half a second.
		"a kart race":               {client: answer, server: every(90*ms).but(5*second, 2*second, once).or(every(500 * ms))},
		"a kart race, half frozen":  {answer, every(90*ms).but(2*second, second, 2*second), nil, "server 10s"},
		"the same, after such gaps": {answer, every(90*ms).but(2*second, 2*second, once).or(every(500*ms)).but(10*second, second, 2*second), nil, "server 5s"},
		// Crossfire skips a tick as it comes out of a freeze.
		"a dungeon that stumbles": {every(250 * ms), every(120*ms).but(4*second, 500*ms, 2040*ms).but(4600*ms, 120*ms, 2040*ms), nil, "server 5s"},
		// Minetest floods a player who joins, and then sends next to nothing while he stands still.
		"an idle miner": {client: answer, server: every(ms).but(2*second, once, once).or(every(3300 * ms))},
		// Chocolate Doom plays in lockstep. A side runs a few ticks ahead of a silent one, and then only asks again after a second.
		"a frozen server in lockstep": {
			doomClient.but(5240*ms, 760*ms, once).or(at(5995 * ms)), doomServer.but(5*second, second, once).or(at(6 * second)), nil, "server 1s"},
		"a frozen client in lockstep": {
			doomClient.but(5*second, second, once).or(at(6 * second)), doomServer.but(5240*ms, 760*ms, once).or(at(5995 * ms)), nil, "client 1s"},
	} {
		w, l := start()
		var pending []Stall
		talk(w, c.client, c.server, c.uplink, func(now time.Duration) {
			if (now+ms)%(100*ms) == 0 {
				pending = w.Pending(now)
			}
		})
		if got := l.String(); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
		_, foreseen := start()
		for _, stall := range pending {
			foreseen.Stalled(stall)
		}
		if got := foreseen.String(); got != c.want {
			t.Errorf("%s: %q was pending just before the end, want %q", name, got, c.want)
		}
	}
}

// In lockstep, the client that has loaded first sends a few ticks before the server has another's to pass on.
func TestAShortWaitBeforeTheFirstCadenceIsLoading(t *testing.T) {
	for wait, stalls := range map[time.Duration]bool{170 * ms: false, time.Second: true} {
		w, l := start()
		lobby := every(28*ms).but(300*ms, time.Hour, time.Hour).or(at(1150 * ms))
		talk(w, every(28*ms).after(1300*ms), lobby.or(every(28*ms).after(1300*ms+wait)), nil, nil)
		if lost := l.lost[blame.Server]; lost > 0 != stalls {
			t.Errorf("a wait of %v loses the server %v", wait, lost)
		}
	}
}

// Crossfire ticks every 120 ms, and a player sends a few commands a second. They fall anywhere in a tick, so its turns are uneven.
func TestASlowTickersFreezesAreFoundAtAnyPaceOfItsClient(t *testing.T) {
	for _, tick := range []time.Duration{100 * ms, 120 * ms} {
		for _, pace := range []time.Duration{16 * ms, 100 * ms, 150 * ms, 200 * ms, 250 * ms, 251 * ms, 260 * ms, time.Second} {
			w, healthy := start()
			talk(w, every(pace), every(tick), nil, nil)
			w, frozen := start()
			talk(w, every(pace), every(tick).but(3*time.Second, 500*ms, 1203*ms), nil, nil)
			if healthy.String() != "" || len(frozen.lost) != 1 || frozen.lost[blame.Server] < 5*time.Second {
				t.Errorf("a tick of %v and a pace of %v: %q when healthy, and %q when frozen for 7 s", tick, pace, healthy, frozen)
			}
		}
	}
}

// frozen stops a sender as but does. Like a real server, it sends the tick that it owes as it thaws.
func (s sender) frozen(from, length, period time.Duration) sender {
	owes := false
	return func(now time.Duration, prompted bool) bool {
		owes = owes || s(now, prompted)
		if now >= from && (now-from)%period < length || !owes {
			return false
		}
		owes = false
		return true
	}
}

func TestHalfSecondFreezesAreFoundOnAnyTickUpToASecond(t *testing.T) {
	for _, tick := range []time.Duration{125 * ms, 150 * ms, 200 * ms, 250 * ms, 300 * ms, 400 * ms, 600 * ms, time.Second} {
		for _, pace := range []time.Duration{16 * ms, 100 * ms, 190 * ms, 260 * ms, 1100 * ms} {
			from, period := 3*time.Second, 1730*ms
			if tick > 500*ms { // A freeze between two ticks delays nothing.
				from, period = 10*tick-50*ms, 4*tick
			}
			servers := map[string]sender{"frozen": every(tick).frozen(from, 500*ms, period)}
			if tick <= 250*ms {
				servers["dropping its ticks"] = every(tick).but(from, 500*ms, period)
			}
			for name, server := range servers {
				w, l := start()
				talk(w, every(pace), server, nil, nil)
				if len(l.lost) != 1 || l.lost[blame.Server] < time.Second {
					t.Errorf("%s on a tick of %v, at a pace of %v: %q", name, tick, pace, l)
				}
			}
		}
	}
}

func TestASlowTickersFreezeAtTheEndIsFound(t *testing.T) {
	for tick := 240 * ms; tick <= 300*ms; tick += 3 * ms {
		w, l := start()
		talk(w, every(190*ms), every(tick).but(life-1500*ms, time.Hour, time.Hour), nil, nil)
		if l.lost[blame.Server] < time.Second {
			t.Errorf("on a tick of %v: %q", tick, l)
		}
	}
}

func TestASlowTickerMaySkipAndRest(t *testing.T) {
	for _, tick := range []time.Duration{150 * ms, 200 * ms, 300 * ms, 600 * ms} {
		ticks := every(tick)
		for name, c := range map[string]struct{ client, server sender }{
			"steady":              {every(16 * ms), ticks},
			"it skips some ticks": {every(16 * ms), ticks.but(4*tick, tick, 5*tick).but(16*tick, 2*tick, 15*tick)},
			"it answers pings":    {every(1030 * ms), ticks.or(answers)},
			"the match ends":      {answers, ticks.but(12*time.Second, time.Hour, time.Hour).or(every(tick + 370*ms).after(12 * time.Second))},
		} {
			w, l := start()
			talk(w, c.client, c.server, nil, nil)
			if got := l.String(); got != "" {
				t.Errorf("%s, on a tick of %v: %s", name, tick, got)
			}
		}
	}
}

func TestAClientThatShowsSignsOfLifeMayRest(t *testing.T) {
	w, l := start()
	talk(w, every(16*ms).but(2*time.Second, time.Second, 3*time.Second), every(50*ms), nil, w.Alive)
	if got := l.String(); got != "" {
		t.Errorf("%s is blamed", got)
	}
}

func TestAGameAtRestOutlastsTheTimeout(t *testing.T) {
	for name, c := range map[string]struct {
		client sender
		want   string
	}{"with an idle client": {answers, ""}, "with one that keeps sending": {every(50 * ms), driver.TimedOut}} {
		w, _ := start()
		reason := ""
		talk(w, c.client, every(90*ms).but(time.Second, time.Hour, time.Hour).or(every(5100*ms)), nil, func(now time.Duration) {
			reason = cmp.Or(reason, w.TimedOut(now, 5*time.Second))
		})
		if reason != c.want {
			t.Errorf("%s: %q, want %q", name, reason, c.want)
		}
	}
}

func TestTheTestersStallIsNobodyElses(t *testing.T) {
	w, l := start()
	l.tester = []blame.Interval{{From: 5 * time.Second, Until: 7 * time.Second}}
	talk(w, every(16*ms).but(5*time.Second, 2*time.Second, time.Hour), every(50*ms).but(5*time.Second, 2*time.Second, time.Hour), nil, nil)
	if got := l.String(); got != "" {
		t.Errorf("%s is blamed", got)
	}
}

func TestGapsAreMeasuredBeforeAndAfterTheLink(t *testing.T) {
	w, l := start()
	talk(w, every(20*ms), answers, sender(answers).but(19*time.Second, time.Hour, time.Hour), nil)
	for id, want := range map[metric.ID]float64{metric.ClientGap: 20, metric.ServerGap: 1020, metric.DownlinkGap: 1020} {
		if got := l.samples[id]; slices.Min(got) != 20 || slices.Max(got) != want {
			t.Errorf("%s runs from %v to %v ms, want from 20 to %v", metric.Standard()[id].Name, slices.Min(got), slices.Max(got), want)
		}
	}
}

func TestOnlyTheConnectionThatCarriesPlayCountsAsLost(t *testing.T) {
	const (
		get, upgrade = "GET / HTTP/1.1\r\n\r\n", "GET / HTTP/1.1\r\nUpgrade: WebSocket\r\n\r\n"
		tls          = "\x16\x03\x03"
	)
	// The client writes first, the two take turns, and then the server closes the connection.
	for name, c := range map[string]struct {
		writes []string
		lost   bool
	}{
		"polling":                    {[]string{get, "HTTP/1.1 200 OK\r\n\r\n"}, false},
		"polling, with keep-alive":   {slices.Repeat([]string{get, "HTTP/1.1 200 OK\r\n\r\n"}, 100), false},
		"polling over TLS":           {[]string{tls, tls, "finished", "ticket", "request", "response"}, false},
		"signalling":                 {[]string{"offer", "answer"}, false},
		"a WebSocket":                {[]string{upgrade, "HTTP/1.1 101 Switching Protocols\r\n\r\n"}, true},
		"a WebSocket that is denied": {[]string{upgrade, "HTTP/1.1 503 Service Unavailable\r\n\r\n"}, true},
		"a game of its own":          {slices.Repeat([]string{"input", "state"}, 5), true},
		"a question left open":       {[]string{"hello", "welcome", "input"}, true},
	} {
		w, l := start()
		now := time.Second
		for range 4 {
			conn := w.Connect(now)
			for i, data := range c.writes {
				now += 10 * ms
				conn.Wrote(tcp.Direction(i%2), now, []byte(data))
			}
			conn.HungUp(now)
		}
		if first, repeated := l.counts[metric.CauseFirst], l.counts[metric.CauseRepeated]; c.lost != (first == 1 && repeated == 2) || !c.lost && first > 0 {
			t.Errorf("%s: %d first and %d repeated reconnects", name, first, repeated)
		}
	}
}

func TestAnswersThatAreSlowOrErrorsCountAgainstAPolledServer(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(n int) (status string, took time.Duration)
		want   string
	}{
		"all is well":    {func(int) (string, time.Duration) { return "200", ms }, ""},
		"not there yet":  {func(n int) (string, time.Duration) { return []string{"404", "200"}[n%2], ms }, ""},
		"two in three":   {func(n int) (string, time.Duration) { return []string{"200", "500", "500"}[n%3], ms }, "server 13s"},
		"slow from 5 s":  {func(n int) (string, time.Duration) { return "200", ms + time.Duration(min(n/50, 1))*2900*ms }, "server 15s"},
		"slow by nature": {func(int) (string, time.Duration) { return "200", 900 * ms }, ""},
	} {
		w, l := start()
		now := time.Duration(0)
		for n := 0; now < life-time.Second; n++ {
			status, took := c.answer(n)
			now += 99 * ms
			conn := w.Connect(now)
			conn.Wrote(tcp.Up, now, []byte("GET / HTTP/1.1\r\n\r\n"))
			w.Arrived(tcp.Up, now, now)
			now += took
			conn.Wrote(tcp.Down, now, []byte("HTTP/1.1 "+status+" \r\n\r\n"))
			w.Arrived(tcp.Down, now, now)
			conn.HungUp(now)
		}
		w.Stop(now)
		if got := l.String(); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestAHeartbeatOnTCPHidesNoDeathOfPlayOnUDP(t *testing.T) {
	const once = time.Hour
	for name, c := range map[string]struct {
		client, server sender
		want           string
	}{
		"all is well":         {every(16 * ms), every(50 * ms), ""},
		"the server's stops":  {every(16 * ms), every(50*ms).but(5*time.Second, once, once), "server 15s"},
		"it never answers":    {every(16 * ms), every(once), "server 20s"},
		"the client's stops":  {every(16*ms).but(5*time.Second, once, once), every(50 * ms), "client 15s"},
		"UDP is only reports": {every(time.Second), every(once), ""},
	} {
		w, l := start()
		conn := w.Connect(0)
		talk(w, c.client, c.server, nil, func(now time.Duration) {
			for d := tcp.Up; d <= tcp.Down && now%(200*ms) == 7*ms; d++ {
				conn.Wrote(d, now, []byte("beat"))
				w.Arrived(d, now, now)
			}
		})
		if got := l.String(); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestOneUDPPortHidesNoDeathOfAnother(t *testing.T) {
	for name, c := range map[string]struct {
		client sender
		want   string
	}{"the client keeps trying": {every(16 * ms), "server 15s"}, "it was a lobby": {every(16*ms).but(5*time.Second, time.Hour, time.Hour), ""}} {
		w, l := start()
		talk(w, c.client, every(50*ms).but(5*time.Second, time.Hour, time.Hour), nil, func(now time.Duration) {
			for d := tcp.Up; d <= tcp.Down && now%(20*ms) == 7*ms; d++ {
				w.Sent(port+1, d, now)
				w.Delivered(port+1, d, now)
			}
		})
		if got := l.String(); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestAnHTTPErrorServesNobody(t *testing.T) {
	for status, want := range map[string]bool{"200 OK": true, "429 Too Many Requests": false, "503 Service Unavailable": false} {
		var w Watchdog
		conn := w.Connect(0)
		conn.Wrote(tcp.Down, ms, []byte("HTTP/1.1 "+status+"\r\n\r\n"))
		conn.Wrote(tcp.Down, 2*ms, []byte("its body"))
		if head, body := w.Arrived(tcp.Down, ms, 21*ms), w.Arrived(tcp.Down, 2*ms, 22*ms); head != want || body != want {
			t.Errorf("with %s, the head serves the bot: %t, and the body: %t", status, head, body)
		}
	}
}

func TestALongLifeOfStallsTakesBoundedRoom(t *testing.T) {
	w, l := start()
	for now := time.Duration(0); now < time.Hour; now += 50 * ms {
		if now%(2*time.Second) < time.Second {
			w.Sent(port, tcp.Down, now)
		}
		if n := len(w.sides[tcp.Down].pauses); n > pausesMax {
			t.Fatalf("%d pauses are kept at %v", n, now)
		}
	}
	w.Stop(time.Hour)
	if lost := l.lost[blame.Server]; lost < 31*time.Minute || lost > 32*time.Minute {
		t.Errorf("the server lost %v, want 1.05 s in every 2", lost)
	}
}

func TestABotThatGivesUpOnJoiningBlamesTheServer(t *testing.T) {
	w := new(Watchdog)
	talk(w, every(20*ms).but(2*time.Second, time.Hour, time.Hour), every(time.Hour), nil, nil)
	if span, sure := w.Silence(0, life); span.Party != blame.Server || !sure {
		t.Errorf("the %s is blamed, and that is sure: %v", span.Party, sure)
	}
}

func TestASlowTickerWhoseClientKeepsSendingIsNotTakenForLockstep(t *testing.T) {
	w, l := start()
	talk(w, every(30*ms), every(500*ms).frozen(12*time.Second, 600*ms, time.Hour), every(ms).but(time.Second, 30*ms, time.Hour), nil)
	if l.lost[blame.Server] == 0 || slices.Contains(l.notes, mayHaveWaited) {
		t.Errorf("%q, with the notes %q", l, l.notes)
	}
}

func TestOneLostSegmentIsNotCalledMany(t *testing.T) {
	w, _ := start()
	w.Transmitted(tcp.Transmission{At: time.Second, Drop: netem.Lost})
	w.Transmitted(tcp.Transmission{At: 1300 * ms, Again: true})
	if got := w.links[tcp.Up].latest.Text; got != "the uplink "+lostLast {
		t.Errorf("the blame is %q", got)
	}
}

func TestAWriteToAClosedConnectionIsNotHeldBackByTheLink(t *testing.T) {
	w, _ := start()
	c := w.Connect(0)
	c.HungUp(time.Second)
	c.Wrote(tcp.Up, time.Second+ms, []byte("input"))
	if troubles := w.openTroubles(2 * time.Second); len(troubles) > 0 {
		t.Errorf("found %+v", troubles)
	}
}

func TestAFreezeOfASlowClientIsFound(t *testing.T) {
	const tick = 240 * ms
	for name, sides := range map[string][2]sender{
		"that ticks":        {every(tick), answers},
		"that acknowledges": {answers, every(tick).but(2*time.Second, tick, 5*tick)},
	} {
		w, l := start()
		talk(w, sides[0].but(12*time.Second, 3*time.Second, time.Hour), sides[1], nil, nil)
		if l.String() != "client 3s" {
			t.Errorf("for a client %s, the blame is %q", name, l)
		}
	}
}

func TestALifeMayEndAsAnotherRestBegins(t *testing.T) {
	for last, want := range map[time.Duration]string{19100 * ms: "", 17 * time.Second: "server 3s"} {
		server := every(50*ms).but(8*time.Second, 3*time.Second, time.Hour).or(at(9*time.Second, 10*time.Second)).but(last, time.Hour, time.Hour)
		w, l := start()
		talk(w, answers, server, nil, nil)
		if l.String() != want {
			t.Errorf("with silence from %v on, the blame is %q, want %q", last, l, want)
		}
	}
}
