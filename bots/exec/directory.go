package exec

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// accountOf returns nil unless the owner is a bot of this shard.
func (g *game) accountOf(o owner) *participant.Account {
	if o == (owner{}) {
		return nil
	}
	if number, ok := parseBot(o.bot); ok && g.directory.ByNumber(number) != nil {
		return g.directory.ByNumber(number)
	}
	// A server on a socket for both families sees ::ffff:127.0.0.1, and some print it without brackets.
	peer, _ := netip.ParseAddrPort(strings.TrimPrefix(o.peer, "::ffff:"))
	return g.directory.ByPeer(peer)
}

// parseBot also reads 7.0, which is how a language with only one kind of number may print it.
func parseBot(text string) (number int, ok bool) {
	number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	return number, err == nil
}

// file gives a process's samples to the bot that they name, or else to the given
// account. If that is nil too, they belong to no bot.
func (p *process) file(b batch, otherwise *participant.Account) {
	g, at := p.game, p.runner.now()
	g.coverage.note(p.program, b.metric)
	a := cmp.Or(g.accountOf(b.owner), otherwise)
	if a != nil {
		if !a.Add(b.stamped(at)...) {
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
