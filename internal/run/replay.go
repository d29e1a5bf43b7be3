package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
)

// CheckVirtual tells why the test could not be repeated on the virtual clock, whichever it has.
func (t *Test) CheckVirtual() error {
	twin, err := t.virtualLineup()
	if err == nil && twin.NoDigest != "" {
		err = errors.New(twin.NoDigest)
	}
	return err
}

func (t *Test) virtualLineup() (*participant.Lineup, error) {
	shape := t.shape()
	shape.Virtual, shape.Transport, shape.AutoTransport = true, participant.Direct, true
	twin, err := participant.NewLineup(shape, t.games)
	if err == nil && (len(t.profile.Setup) > 0 || len(t.profile.Sources) > 0) {
		err = errors.New("setup and source need the real clock")
	}
	return twin, err
}

// Replay plays only the match of the tracer's bot, on the virtual clock. If the
// test is on that clock, the bot's samples are exactly those of the whole run.
// If not, it is the run's virtual twin. The result covers that match, and judges no rule.
func (t *Test) Replay(ctx context.Context, tracer engine.Tracer, options Options) (*result.Result, error) {
	lineup, err := t.virtualLineup()
	if errors.Is(err, participant.ErrNeedsBubble) {
		err = fmt.Errorf("it %w: call loadbottest.Explain from one", participant.ErrNeedsBubble)
	} else if err == nil && !lineup.Bubble {
		err = t.CheckVirtual()
	}
	if err != nil {
		return nil, &SetupError{fmt.Errorf("this run cannot be replayed: %w", err)}
	}
	if bots := t.roster.Bots(); tracer.Bot < 0 || tracer.Bot >= bots {
		return nil, &SetupError{fmt.Errorf("there is no bot %d: the bots are numbered from 0 to %d", tracer.Bot, bots-1)}
	}
	twin := *t.profile
	twin.Clock, twin.Transport, twin.Thresholds = profiles.Virtual, profiles.Direct, nil
	twin.AutoTransport = true
	test, err := prepare(&twin, t.games)
	if err != nil {
		return nil, &SetupError{err}
	}
	options.Shard, options.Record = result.Shard{}, false
	s := test.newSession(options)
	s.tracer = &tracer
	if !lineup.Bubble { // A server that is a function has all the bots.
		s.matches = []int{test.roster.MatchOf(tracer.Bot)}
	}
	return s.run(ctx)
}

// Place returns the group and the number of the match of one of the test's bots.
func (t *Test) Place(bot int) (group *profiles.Group, match int) {
	return &t.profile.Groups[t.roster.GroupOf(bot)], t.roster.MatchOf(bot)
}
