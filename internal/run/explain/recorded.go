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

// recordedBot finds a bot whose story a result has kept, or returns nil.
func recordedBot(saved *result.Result, number int, seed uint64) *result.Bot {
	for i, bot := range saved.WorstBots {
		if bot.Bot == number && bot.Recording != nil && seed == *cmp.Or(bot.Seed, &saved.Run.Seed) {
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
	t := newTrace(q.From, q.Until, time.Duration(saved.Run.Duration), time.Duration(saved.Run.Tick))
	t.clips.length = q.Until - q.From // The recorder has chosen.
	if err := flight.Play(kept, t); err != nil {
		return nil, fmt.Errorf("the recording of bot %d: %w: fetch the result again", bot.Bot, err)
	}
	s := &story.Story{
		Version: saved.Version, Bot: bot.Bot, Group: bot.Group, Match: kept.Match, Seed: *cmp.Or(bot.Seed, &saved.Run.Seed),
		Recorded: true, Warmup: kept.From, LinkEvents: kept.LinkEvents, Estimate: estimateOf("run", saved, bot.Group),
	}
	for _, name := range slices.Sorted(maps.Keys(saved.Phases)) {
		phase := saved.Phases[name]
		s.Phases = append(s.Phases, result.Span{Name: name, From: time.Duration(phase.From), Until: time.Duration(phase.Until)})
	}
	slices.SortStableFunc(s.Phases, func(a, b result.Span) int { return cmp.Compare(a.From, b.From) })
	t.fill(s, saved, q.Verbose)

	told := story.Span{From: s.From, Until: s.Until}
	s.Full, s.Listed = within(told, kept.Full), within(told, kept.Listed)
	s.Packets = slices.DeleteFunc(s.Packets, func(p story.Packet) bool { return !story.Holds(s.Full, p.At) })
	if told == kept.Interval {
		takeTotals(s, kept)
	} else if !slices.Equal(s.Full, []story.Span{told}) {
		s.Notes = append(s.Notes, "with --from or --until, the totals count only what was kept")
	}
	if kept.Worst > 0 && kept.Worst < kept.From && kept.Worst < s.From {
		s.Notes = append(s.Notes, "the bot was lost in the warm-up, which --from 0s tells")
	}
	return s, nil
}

// takeTotals gives a story those of the whole run, of which its events may be only a part.
func takeTotals(s *story.Story, kept *result.Recording) {
	for kind, total := range kept.Totals {
		if _, measured := s.Totals[story.Kind(kind)]; measured {
			s.Totals[story.Kind(kind)] = int(total)
		}
	}
	clear(s.Causes)
	for cause, n := range kept.Causes {
		s.Causes[cause] = int(n)
	}
}

// within gives the parts of spans that lie in another.
func within(outer story.Span, spans []story.Span) []story.Span {
	parts := []story.Span{}
	for _, span := range spans {
		if part := (story.Span{From: max(span.From, outer.From), Until: min(span.Until, outer.Until)}); part.From < part.Until {
			parts = append(parts, part)
		}
	}
	return parts
}
