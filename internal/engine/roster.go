package engine

import (
	"maps"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/netem"
)

// A Roster says who each bot is. Every answer follows from its fields and the
// bot's number alone, so all shards and replays agree.
type Roster struct {
	Seed           uint64
	Duration, Tick time.Duration
	// MatchSize deals bots to workers and shards by the matchful, even where no match is hosted.
	MatchSize int
	// BotsPerServer, above 0, fills the servers one after another, and not in turn.
	BotsPerServer int
	// Groups hold the bots from 0 on, without a gap. There is at least one.
	Groups []Group
}

// A Group is bots that are set up alike.
type Group struct {
	Name string
	// Its bots have the numbers from First to just before End.
	First, End int
	Network    *netem.Network
	// The first starts at JoinAfter, and the rest follow evenly within JoinOver.
	JoinAfter, JoinOver, JoinTimeout time.Duration
	// Stay is how long a bot plays; at 0 it stays to the end.
	Stay   time.Duration
	Rejoin bool
	// Retries is how often in a row a bot may fail to join and try again.
	Retries                 int
	RetryAfter, RejoinAfter time.Duration
	Client                  driver.ClientSettings
}

// Bots counts the bots of all groups.
func (r *Roster) Bots() int { return r.Groups[len(r.Groups)-1].End }

// GroupOf is the index of a bot's group.
func (r *Roster) GroupOf(bot int) int {
	return sort.Search(len(r.Groups), func(i int) bool { return r.Groups[i].End > bot })
}

// MatchOf is the number of a bot's match.
func (r *Roster) MatchOf(bot int) int { return bot / r.MatchSize }

// Players returns the numbers of a match's bots, from first to just before end.
func (r *Roster) Players(match int) (first, end int) {
	return match * r.MatchSize, min((match+1)*r.MatchSize, r.Bots())
}

// Share lists the matches of one shard among so many. They are dealt in turn,
// so that a ramp climbs on all shards together.
func (r *Roster) Share(shard, shards int) (matches []int) {
	for match := shard; match*r.MatchSize < r.Bots(); match += max(shards, 1) {
		matches = append(matches, match)
	}
	return matches
}

// BotsIn counts the players of some matches.
func (r *Roster) BotsIn(matches []int) (bots int) {
	for _, match := range matches {
		first, end := r.Players(match)
		bots += end - first
	}
	return bots
}

// ServerOf is the index of a bot's server, among so many.
func (r *Roster) ServerOf(bot, servers int) int {
	if r.BotsPerServer > 0 && servers > 1 {
		return bot / r.BotsPerServer
	}
	return bot % servers
}

// ServersOf numbers those on which the players of some matches play, among so many.
func (r *Roster) ServersOf(matches []int, servers int) []int {
	used := map[int]bool{}
	for _, match := range matches {
		for bot, end := r.Players(match); bot < end && servers > 0; bot++ {
			used[r.ServerOf(bot, servers)] = true
		}
	}
	return slices.Sorted(maps.Keys(used))
}

// firstStart is when a bot first tries to join.
func (r *Roster) firstStart(bot int) time.Duration {
	g := &r.Groups[r.GroupOf(bot)]
	place, bots := time.Duration(bot-g.First), time.Duration(g.End-g.First)
	// JoinOver × place / bots, in two parts that cannot overflow.
	along := g.JoinOver/bots*place + g.JoinOver%bots*place/bots
	return g.JoinAfter + along + r.stagger(bot, 0)
}

// stagger delays a life by part of a tick, so that even bots that join at
// once do not send in unison.
func (r *Roster) stagger(bot, life int) time.Duration {
	return time.Duration((derive(r.Seed, forPhase, bot, life) >> 32) * uint64(r.Tick) >> 32)
}

// spread makes a wait from half to one and a half times as long, so that bots
// that were dropped together do not come back together.
func (r *Roster) spread(wait time.Duration, bot, life int) time.Duration {
	part, _ := bits.Mul64(derive(r.Seed, forWait, bot, life), uint64(wait))
	return wait/2 + time.Duration(part)
}

// firstTick is when a match begins: within a tick of its first player.
func (r *Roster) firstTick(match int) time.Duration {
	first, end := r.Players(match)
	earliest := r.firstStart(first)
	for bot := first + 1; bot < end; bot++ {
		earliest = min(earliest, r.firstStart(bot))
	}
	return earliest.Truncate(r.Tick) + host.Phase(match, r.Tick)
}
