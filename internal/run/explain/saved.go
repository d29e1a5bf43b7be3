package explain

import (
	"cmp"
	"fmt"

	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/story"
	"github.com/loadbot-project/loadbot/internal/run"
)

// WorstBot returns a result's worst bot, and the settings of the run that it was in.
func WorstBot(saved *result.Result) (bot int, settings []string) {
	worst := saved.WorstBots[0]
	if worst.Seed != nil {
		settings = []string{fmt.Sprint("seed=", *worst.Seed)}
	}
	return worst.Bot, settings
}

// check notes where a replay's story may not be that of the saved run. If it proves not to be, it gives the recorded one, if there is any.
func (q Request) check(s *story.Story, replayed *result.Result, test *run.Test) (*story.Story, error) {
	s.Twin = q.Saved.Run.Clock == clock.Real
	notes, differs := q.doubts(s, replayed, test)
	if bot := RecordedBot(q.Saved, &q.Bot, &s.Seed); differs && bot != nil {
		recorded, err := TellRecorded(bot, q)
		if err != nil {
			return nil, err
		}
		s = recorded
	} else if !differs && !q.Changed && !s.Twin && s.Seed == q.Saved.Run.Seed {
		s.Estimate = cmp.Or(estimateOf("run", q.Saved, s.Group), s.Estimate)
	}
	s.Notes = append(s.Notes, notes...)
	return s, nil
}

func (q Request) doubts(s *story.Story, replayed *result.Result, test *run.Test) (notes []string, differs bool) {
	saved := q.Saved
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if saved.Version != s.Version {
		note("the result is from loadbot %s, whose runs may differ from this version's", saved.Version)
	}
	if kept := RecordedBots(saved); saved.Digest == "" && kept != "" && !q.Changed {
		note("the run kept the stories only of its worst bots: %s", kept)
	}
	if len(saved.Steering) > 0 {
		note("the run was steered, and the replay is not")
	}
	if saved.Partial {
		note("the run stopped at %s, and the replay does not", saved.Run.Elapsed)
	}
	switch {
	case q.Changed || saved.Seeds == nil && s.Seed != saved.Run.Seed:
		note("the flags change the profile, so this is not the saved run")
		return notes, false
	case saved.Seeds != nil:
		note("the result pools %d seeds, and this is one of them: --seed chooses another", saved.Runs())
	case saved.Digest != "" && saved.Shard == nil && !saved.Partial:
		if d := differenceFrom(saved, replayed, test, q); d != nil {
			note("the replay differs from the stored run: %s. Something has changed since, or does not repeat, which `loadbot check --repeatable` tells", d)
			differs = true
		}
	}
	if s.Twin || saved.Partial || s.From != saved.Run.Warmup || s.Until != saved.Run.Duration {
		return notes, differs
	}
	for _, bot := range saved.WorstBots {
		sameSeed := bot.Seed == nil || *bot.Seed == s.Seed
		if bot.Bot == s.Bot && sameSeed && bot.Corrections != nil && *bot.Corrections != int64(len(s.Corrections)) {
			note("the run counted %d corrections for this bot and the replay %d, so a program, a plugin, a recording or loadbot has changed", *bot.Corrections, len(s.Corrections))
			differs = true
		}
	}
	return notes, differs
}

// differenceFrom compares a replay with the run that it should repeat, as far as
// that has figures of the match alone. It returns nil if it finds no difference.
func differenceFrom(saved, replayed *result.Result, test *run.Test, q Request) *result.Difference {
	_, match := test.Place(q.Bot)
	_, last := test.Place(test.Profile().Bots() - 1)
	switch server := fmt.Sprint("server-", match); {
	case last == 0 && replayed.Partial:
		return result.FirstDifferenceUntil(saved, replayed, result.Seconds(q.Until))
	case last == 0:
		return result.FirstDifference(saved, replayed)
	case saved.Targets[server] != nil && !replayed.Partial:
		return saved.Targets[server].DifferenceFrom(replayed.Targets[server], result.Figure{Target: server}, 0, saved.Run.Duration)
	}
	return nil
}
