package exec

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// wakeSamples is how many may wait for the bot's next pulse.
const wakeSamples = 1024

// An account holds a bot's samples until the goroutine that may use its recorder
// comes for them. It outlasts a life, as a server's word about the bot may.
type account struct {
	recorder metric.Recorder
	wake     func()
	queue    participant.SampleQueue
}

// add reports false if there is no room.
func (a *account) add(samples []participant.Sample) bool {
	waiting, ok := a.queue.Put(samples...)
	if waiting >= wakeSamples {
		a.wake()
	}
	return ok
}

func (a *account) record() { a.queue.Flush(a.recorder) }

// A directory finds the accounts of this shard's bots, from any goroutine.
type directory struct {
	mu       sync.RWMutex
	byNumber map[int]*account
	// byPeer has the addresses at which a server sees a bot, or last saw one.
	byPeer map[netip.AddrPort]*account
}

// open returns a bot's account, which is the same for all of its lives.
func (d *directory) open(bot int, recorder metric.Recorder, wake func()) *account {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byNumber == nil {
		d.byNumber, d.byPeer = map[int]*account{}, map[netip.AddrPort]*account{}
	}
	if d.byNumber[bot] == nil {
		d.byNumber[bot] = &account{recorder: recorder, wake: wake}
	}
	return d.byNumber[bot]
}

func (d *directory) addPeer(peer netip.AddrPort, bot int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.byPeer[peer] = d.byNumber[bot]
}

// find returns nil unless the owner is a bot of this shard.
func (d *directory) find(o owner) *account {
	if o == (owner{}) {
		return nil
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	if number, ok := parseBot(o.bot); ok && d.byNumber[number] != nil {
		return d.byNumber[number]
	}
	// A server on a socket for both families sees ::ffff:127.0.0.1, and some print it without brackets.
	peer, _ := netip.ParseAddrPort(strings.TrimPrefix(o.peer, "::ffff:"))
	return d.byPeer[transport.Unmapped(peer)]
}

// parseBot also reads 7.0, which is how a language with only one kind of number may print it.
func parseBot(text string) (number int, ok bool) {
	number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	return number, err == nil
}

// flush records what came too late for the bots. The engine must have stopped.
func (d *directory) flush() {
	for _, number := range slices.Sorted(maps.Keys(d.byNumber)) {
		d.byNumber[number].record()
	}
}

// file gives a process's samples to the bot that they name, or else to the given
// account. If that is nil too, they belong to no bot.
func (p *process) file(b batch, otherwise *account) {
	g, at := p.game, p.runner.now()
	g.coverage.note(p.program, b.metric)
	a := cmp.Or(g.directory.find(b.owner), otherwise)
	if a != nil {
		if !a.add(b.stamped(at)) {
			p.unowned.CountCause(samplesRejected, at, causeOverflow, len(b.values))
			g.coverage.noteRejected(b.metric)
			g.notes.add(causeOverflow, p.speaker+" printed samples faster than they could be recorded, so some are missing.")
		}
		return
	}
	for _, s := range b.stamped(at) {
		s.Record(p.unowned)
	}
	if b.metric.id == metric.Corrections && b.amount() > 0 {
		g.coverage.note(p.program, unownedFact)
	}
	if b.owner != (owner{}) {
		g.notes.add("unknown owner", p.speaker+" printed samples for a bot or peer that is not of this run. They count for no bot. The first was for:", b.owner.bot+b.owner.peer)
	}
}
