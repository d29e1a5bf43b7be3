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
	shape := t.shape()
	shape.Virtual, shape.Transport, shape.AutoTransport = true, participant.Direct, true
	twin, err := participant.NewLineup(shape, t.games)
	switch {
	case err != nil:
		return err
	case len(t.profile.Setup) > 0 || len(t.profile.Sources) > 0:
		return errors.New("setup and source need the real clock")
	case twin.NoDigest != "":
		return errors.New(twin.NoDigest)
	}
	return nil
}

// Replay plays only the match of the tracer's bot, on the virtual clock. If the
// test is on that clock, the bot's samples are exactly those of the whole run.
// If not, it is the run's virtual twin. The result covers that match, and judges no rule.
func (t *Test) Replay(ctx context.Context, tracer engine.Tracer, options Options) (*result.Result, error) {
	if err := t.CheckVirtual(); err != nil {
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
	options.Shard = result.Shard{}
	s := test.newSession(options)
	s.matches, s.tracer = []int{test.roster.MatchOf(tracer.Bot)}, &tracer
	return s.run(ctx)
}

// Place returns the group and the number of the match of one of the test's bots.
func (t *Test) Place(bot int) (group *profiles.Group, match int) {
	return &t.profile.Groups[t.roster.GroupOf(bot)], t.roster.MatchOf(bot)
}
