package exec

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec/internal/census"
	"github.com/loadbot-project/loadbot/bots/exec/internal/redirect"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
)

const (
	// watchedMax is how many of a group's clients are watched at once. They all run the same program.
	watchedMax = 8
	// Traffic is sustained if it shows at sustainedLooks of the last 16 looks.
	lookEvery      = 400 * time.Millisecond
	sustainedLooks = 4
	// Round trips are too quick if quickSamples in a row, over quickFor, are under half of the links' least by quickMargin.
	quickSamples = 10
	quickFor     = time.Second
	quickMargin  = 2 * time.Millisecond
)

// linkedPorts are those by which a client is known to use its links. Any goroutine may read them.
type linkedPorts struct {
	// nearEnds has each redirect.Destination that is one, and senders the ports of UDP that have sent to one.
	nearEnds, senders sync.Map
}

// addBoth takes a bot's {address}.
func (p *linkedPorts) addBoth(address string) {
	at, _ := netip.ParseAddrPort(address)
	p.nearEnds.Store(redirect.Destination{Protocol: redirect.UDP, Addr: at}, true)
	p.nearEnds.Store(redirect.Destination{Protocol: redirect.TCP, Addr: at}, true)
}

// A watchList has the clients of a group whose sockets are watched. game.mu guards it.
type watchList []*client

func (l *watchList) offer(c *client) (taken bool) {
	*l = slices.DeleteFunc(*l, func(c *client) bool { return c.dismissed.Load() || c.exitStatus.Load() != nil })
	if len(*l) == watchedMax {
		return false
	}
	*l = append(*l, c)
	return true
}

// A socketWatch looks among a client's sockets for traffic that goes round its links.
type socketWatch struct {
	client *client
	reach  *reach
	table  *redirect.Table // nil without the library
	// lookAt is Never while a look is under way, which then owns sockets.
	lookAt  atomic.Int64
	sockets map[uint64]*watchedSocket
}

type watchedSocket struct {
	// cleared says that it cannot go round the links.
	cleared bool
	mark    int64
	// active has a bit for each of the last looks.
	active uint16
}

// pulse may come from any of the client's bots.
func (w *socketWatch) pulse(now time.Duration, target *path.Target) {
	at, g := w.lookAt.Load(), w.client.game
	if now < time.Duration(at) || !w.lookAt.CompareAndSwap(at, int64(driver.Never)) {
		return
	}
	look := func() {
		w.look(target)
		w.lookAt.Store(int64(now + lookEvery))
	}
	if g.run.Virtual {
		w.client.gateway.await()
		look()
	} else {
		g.realtime.running.Go(look)
	}
}

func (w *socketWatch) look(target *path.Target) {
	all := census.Of(w.client.PID())
	earlier, measured := w.sockets, map[census.Socket]bool{}
	busy := map[bool]bool{} // by whether the protocol is TCP, since each has its own table to read
	w.sockets = map[uint64]*watchedSocket{}
	for _, s := range all {
		if w.sockets[s.Inode] != nil { // two processes hold it
			continue
		}
		seen := cmp.Or(earlier[s.Inode], new(watchedSocket))
		w.sockets[s.Inode] = seen
		if seen.cleared {
			continue
		}
		mark, known := s.Activity()
		seen.active <<= 1
		if mark != seen.mark || !known {
			seen.mark, seen.active, measured[s] = mark, seen.active|1, known
			busy[s.TCP] = true
		}
	}
	if len(measured) == 0 {
		return
	}
	ends := census.Locate(slices.DeleteFunc(slices.Clone(all), func(s census.Socket) bool { return !busy[s.TCP] }))
	for _, s := range all {
		known, isActive := measured[s]
		at, hasPort := ends[s.Inode]
		if !isActive || !hasPort {
			continue
		}
		seen := w.sockets[s.Inode]
		seen.cleared = w.clears(s, at, ends, target)
		if !seen.cleared && bits.OnesCount16(seen.active) >= sustainedLooks {
			w.report(redirect.Destination{Protocol: protocolOf(s), Addr: at.Remote}, at.Local, known, target)
		}
	}
}

func protocolOf(s census.Socket) redirect.Protocol {
	if s.TCP {
		return redirect.TCP
	}
	return redirect.UDP
}

// clears reports whether a socket is on the link, or may be off it. It takes the ends of all the client's sockets.
func (w *socketWatch) clears(s census.Socket, at census.Ends, all map[uint64]census.Ends, target *path.Target) bool {
	linked, port := &w.client.linked, at.Local.Port()
	if w.reach.isDirect(netip.AddrPortFrom(transport.Loopback.Addr(), port)) {
		return true
	}
	if !at.Remote.IsValid() {
		_, sends := linked.senders.Load(port)
		return s.TCP || sends || w.table != nil && w.table.HasBound(redirect.UDP, port)
	}
	_, isNear := linked.nearEnds.Load(redirect.Destination{Protocol: protocolOf(s), Addr: at.Remote})
	isOwn := redirect.IsLocal(at.Remote.Addr()) && slices.ContainsFunc(slices.Collect(maps.Values(all)), func(other census.Ends) bool {
		return other != at && other.Local.Port() == at.Remote.Port()
	})
	return isNear || isOwn || w.reach.standingOf(at.Remote, target) == exempt
}

// report takes a socket that has long been busy or, unless measured, only open.
func (w *socketWatch) report(to redirect.Destination, from netip.AddrPort, measured bool, target *path.Target) {
	g, who := w.client.game, w.client.speaker
	isTarget := target != nil && to.Addr == target.Addr()
	switch {
	case !to.Addr.IsValid() && !measured:
	case !to.Addr.IsValid():
		g.run.Abort(fmt.Errorf("%s went round its link: its UDP port %d kept getting datagrams that did not cross it; %s", who, from.Port(), w.reach.remedy()))
	case w.reach.standingOf(to.Addr, target) == foreign:
		g.noteForeign(who, to)
	case measured && w.reach.virtual && !redirect.IsLocal(to.Addr.Addr()):
		g.run.Abort(fmt.Errorf("%s kept up traffic with %s, to which no link leads on the virtual clock: use --clock real, or list the address in options.direct", who, to))
	case measured || isTarget:
		g.run.Abort(fmt.Errorf("%s went round its link: it kept up traffic with %s that did not cross it; %s", who, to, w.reach.remedy()))
	default:
		g.notes.add("bypass", fmt.Sprintf("%s kept a socket open to %s, off its link. loadbot could not tell whether it was used.", who, to))
	}
}

func (r *reach) remedy() string {
	const direct = "; if that traffic is no part of the test, list the address in options.direct"
	if r.all {
		return "a program that is static or written in Go loads no library, so give it {address}" + direct
	}
	return "have it send only to its {address}, or use options.links all where that is possible" + direct
}

// A roundTripCheck is a bot's recorder. It ends a run in which the programs report round trips that the links cannot have given.
type roundTripCheck struct {
	metric.Recorder
	watchdog *watchdog.Watchdog
	abort    func(error)
	bot      int
	// These are for rtt and input_latency.
	runs [2]quickRun
}

type quickRun struct {
	samples int
	from    time.Duration
}

func (c *roundTripCheck) Observe(id metric.ID, at time.Duration, ms float64) {
	c.check(id, at, ms)
	c.Recorder.Observe(id, at, ms)
}

func (c *roundTripCheck) ObserveCause(id metric.ID, at time.Duration, cause string, ms float64) {
	c.check(id, at, ms)
	c.Recorder.ObserveCause(id, at, cause, ms)
}

func (c *roundTripCheck) check(id metric.ID, at time.Duration, ms float64) {
	which := slices.Index([]metric.ID{metric.RTT, metric.InputLatency}, id)
	if which < 0 {
		return
	}
	run, least := &c.runs[which], c.watchdog.RoundTrip()
	if ms >= metric.Ms(least/2-quickMargin) {
		*run = quickRun{}
		return
	}
	if run.samples == 0 {
		run.from = at
	}
	run.samples++
	if run.samples >= quickSamples && at-run.from >= quickFor {
		c.abort(fmt.Errorf("bot %d went round its link: it kept reporting %s near %s ms, and a round trip over the link takes %s ms at least; "+
			"see that the game's traffic goes to a host that the profile allows, or to {address}, and that the samples are in ms",
			c.bot, metric.Standard()[id].Name, units.Number(ms), units.Number(metric.Ms(least))))
	}
}
