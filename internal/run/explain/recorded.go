package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/engine/flight"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

// RecordedBot finds the worst bot whose story a result has kept, or returns nil. It has the number and the seed, unless those are nil.
func RecordedBot(saved *result.Result, number *int, seed *uint64) *result.Bot {
	for i, bot := range saved.WorstBots {
		itsSeed := *cmp.Or(bot.Seed, &saved.Run.Seed)
		if bot.Recording != nil && (number == nil || *number == bot.Bot) && (seed == nil || *seed == itsSeed) {
			return &saved.WorstBots[i]
		}
	}
	return nil
}

// RecordedBots lists those whose stories a result has kept, the worst first.
func RecordedBots(saved *result.Result) string {
	var names []string
	for _, bot := range saved.WorstBots {
		switch {
		case bot.Recording == nil:
		case bot.Seed != nil:
			names = append(names, fmt.Sprintf("%d with seed %d", bot.Bot, *bot.Seed))
		default:
			names = append(names, fmt.Sprint(bot.Bot))
		}
	}
	return strings.Join(names, ", ")
}

// TellRecorded returns the story that the saved run kept of one of its bots. It runs nothing.
func TellRecorded(bot *result.Bot, q Request) (*story.Story, error) {
	saved, kept := q.Saved, bot.Recording
	if !kept.IsSound(max(saved.Run.Duration, saved.Run.Elapsed)) {
		return nil, fmt.Errorf("the recording of bot %d: its times or totals are damaged: fetch the result again", bot.Bot)
	}
	t := newTrace(q.From, q.Until, time.Duration(saved.Run.Duration), time.Duration(saved.Run.Tick))
	t.clips.length = q.Until - q.From // The recorder has chosen.
	if err := flight.Play(kept, t); err != nil {
		return nil, fmt.Errorf("the recording of bot %d: %w: fetch the result again", bot.Bot, err)
	}
	s := &story.Story{
		Version: saved.Version, Bot: bot.Bot, Group: bot.Group, Seed: *cmp.Or(bot.Seed, &saved.Run.Seed),
		Recorded: true, Warmup: kept.From, LinkEvents: kept.LinkEvents, Estimate: estimateOf("run", saved, bot.Group),
	}
	for _, name := range slices.Sorted(maps.Keys(saved.Phases)) {
		phase := saved.Phases[name]
		s.Phases = append(s.Phases, result.Span{Name: name, From: time.Duration(phase.From), Until: time.Duration(phase.Until)})
	}
	slices.SortStableFunc(s.Phases, func(a, b result.Span) int { return cmp.Compare(a.From, b.From) })
	t.fill(s, saved, q.Verbose)

	told := story.Span{From: s.From, Until: s.Until}
	s.Full, s.Listed = told.Overlaps(kept.Full), told.Overlaps(kept.Listed)
	s.Packets = slices.DeleteFunc(s.Packets, func(p story.Packet) bool { return !story.Holds(s.Full, p.At) })
	mendTotals(s, kept)
	if saved.LeftOut != nil {
		s.Notes = append(s.Notes, "the run's figures leave out the times at which the tester fell behind, and this story does not")
	}
	if kept.Worst > 0 && kept.Worst < kept.From && kept.Worst < s.From {
		s.Notes = append(s.Notes, "the bot was lost in the warm-up, which --from 0s tells")
	}
	return s, nil
}

// mendTotals replaces those that count only the events that were kept: with the recording's own if they are of the same time, or with none.
func mendTotals(s *story.Story, kept *result.Recording) {
	told := story.Span{From: s.From, Until: s.Until}
	for kind := range s.Totals {
		total, totalled := kept.Totals[string(kind)]
		if totalled && told == kept.Interval {
			s.Totals[kind] = int(total)
		} else if !hasAll(s, kind) {
			delete(s.Totals, kind)
		}
	}
	if told == kept.Interval {
		clear(s.Causes)
		for cause, n := range kept.Causes {
			s.Causes[cause] = int(n)
		}
	} else if !hasAll(s, story.Corrected) {
		clear(s.Causes)
	}
}

// hasAll reports whether a recorded story has every event of a kind.
func hasAll(s *story.Story, kind story.Kind) bool {
	whole := []story.Span{{From: s.From, Until: s.Until}}
	switch kind {
	case story.Phase, story.LinkEvent, story.Blame:
		return true
	case story.Corrected, story.Resynced, story.Silence, story.Status:
		return slices.Equal(s.Listed, whole)
	}
	return slices.Equal(s.Full, whole)
}
