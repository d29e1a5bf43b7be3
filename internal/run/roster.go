package run

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/units"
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

// A Shard is one part of a run, for one process. The zero Shard is the whole.
type Shard struct {
	// Index counts from 0.
	Index, Count int
}

// shardsMax is far more than a run has matches to deal.
const shardsMax = 1 << 20

// ParseShard reads a shard written as I/N.
func ParseShard(text string) (Shard, error) {
	i, n, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(i))
	count, countErr := strconv.Atoi(strings.TrimSpace(n))
	switch {
	case indexErr != nil || countErr != nil || index < 0 || count < 1:
		return Shard{}, fmt.Errorf("%s is not a shard: write I/N, such as 0/3 for the first of three", units.Quote(text))
	case count > shardsMax:
		return Shard{}, fmt.Errorf("%d shards is past the limit of %d", count, shardsMax)
	case index >= count:
		return Shard{}, fmt.Errorf("there is no shard %d of %d: shards count from 0, so the last is %d/%[2]d", index, count, count-1)
	}
	return Shard{index, count}, nil
}

// share lists a shard's matches. They are dealt in turn, so that a ramp
// climbs on all shards together.
func (r roster) share(shard Shard) []int {
	var matches []int
	for match := shard.Index; match < r.matches(); match += max(shard.Count, 1) {
		matches = append(matches, match)
	}
	return matches
}
