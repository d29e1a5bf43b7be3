package run

import (
	"sort"
	"time"

	"github.com/loadbot-project/loadbot/profiles"
)

// A roster says who each bot is. Every answer follows from the profile and
// the bot's number alone, so all shards and replays agree.
type roster struct {
	profile *profiles.Profile
	// ends[g] is the number after the last bot of group g.
	ends []int
}

func newRoster(p *profiles.Profile) roster {
	r, bots := roster{profile: p}, 0
	for _, g := range p.Groups {
		bots += g.Bots
		r.ends = append(r.ends, bots)
	}
	return r
}

func (r roster) bots() int { return r.ends[len(r.ends)-1] }

func (r roster) group(bot int) int { return sort.SearchInts(r.ends, bot+1) }

// matches counts the matches. With a target there are none to host, but bots
// are still dealt to workers and shards by the matchful.
func (r roster) matches() int {
	size := r.profile.Server.MatchSize
	return (r.bots() + size - 1) / size
}

func (r roster) match(bot int) int { return bot / r.profile.Server.MatchSize }

// players returns the numbers of a match's bots, from first to just before end.
func (r roster) players(match int) (first, end int) {
	size := r.profile.Server.MatchSize
	return match * size, min((match+1)*size, r.bots())
}

func (r roster) botsIn(matches []int) (bots int) {
	for _, match := range matches {
		first, end := r.players(match)
		bots += end - first
	}
	return bots
}

// firstStart is when a bot first tries to join.
func (r roster) firstStart(bot int) time.Duration {
	i := r.group(bot)
	g := &r.profile.Groups[i]
	place := bot - (r.ends[i] - g.Bots)
	bots := time.Duration(g.Bots)
	// Over × place / bots, in two parts that cannot overflow.
	along := g.Join.Over/bots*time.Duration(place) + g.Join.Over%bots*time.Duration(place)/bots
	return g.Join.After + along + r.stagger(bot, 0)
}

// stagger delays a life by part of a tick, so that even bots that join at
// once do not send in unison.
func (r roster) stagger(bot, life int) time.Duration {
	return phase(derive(r.profile.Seed, forPhase, bot, life), r.profile.Server.Tick)
}

// firstTick is when a match begins: within a tick of its first player. Steps of
// the golden ratio spread any number of matches evenly over the tick.
func (r roster) firstTick(match int) time.Duration {
	first, end := r.players(match)
	earliest := r.firstStart(first)
	for bot := first + 1; bot < end; bot++ {
		earliest = min(earliest, r.firstStart(bot))
	}
	tick := r.profile.Server.Tick
	return earliest.Truncate(tick) + phase(uint64(match)*golden, tick)
}

// target is the index of a bot's target, among so many.
func (r roster) target(bot, targets int) int {
	if each := r.profile.BotsPerTarget; each > 0 && targets > 1 {
		return bot / each
	}
	return bot % targets
}
