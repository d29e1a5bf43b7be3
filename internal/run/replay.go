package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/netem"
	"github.com/loadbot-project/loadbot/profiles"
)

// Direction is one way along a bot's link.
type Direction uint8

// The directions.
const (
	// Up is from the bot to the server.
	Up Direction = iota
	Down
)

// A Tracer watches one bot, through all of its lives. Any field may be nil.
type Tracer struct {
	// Recorder takes all of the bot's samples. A result counts only those
	// stamped from the warm-up's end until just before the duration, and
	// joining and leaving at any time.
	Recorder metric.Recorder
	// Drop takes each packet that the bot's link dropped, and when it was sent.
	Drop func(at time.Duration, direction Direction, why netem.Drop)
	// Path is the bot's driver.BotConfig.Path.
	Path func(at time.Duration, predicted, confirmed play.Vec)
	// Status takes each change of the bot's state. A life begins with Joining.
	Status func(at time.Duration, status driver.Status)
}

type replay struct {
	bot    int
	tracer Tracer
}

// Replay plays only the match of one bot, on the virtual clock, and shows the
// bot to a tracer. If the test is on that clock, the bot's samples are exactly
// those of the whole run. If not, it is the run's virtual twin. The result
// covers that match, and judges no rule.
func (t *Test) Replay(ctx context.Context, bot int, tracer Tracer, options Options) (*result.Result, error) {
	switch {
	case t.launcher != nil:
		return nil, &SetupError{fmt.Errorf("driver %s runs other programs, which cannot be replayed", units.Printable(t.profile.Driver))}
	case t.server == nil:
		return nil, &SetupError{errors.New("a run against a target cannot be replayed, because the server's side of it is unknown")}
	case bot < 0 || bot >= t.roster.bots():
		return nil, &SetupError{fmt.Errorf("there is no bot %d: the bots are numbered from 0 to %d", bot, t.roster.bots()-1)}
	}
	twin := *t.profile
	twin.Clock, twin.Transport, twin.Thresholds = profiles.Virtual, profiles.Direct, nil
	test, err := prepare(twin, t.game)
	if err != nil {
		return nil, &SetupError{err}
	}
	options.Shard = Shard{}
	s := test.newSession(options)
	s.replay = &replay{bot, tracer}
	return s.run(ctx, []int{t.roster.match(bot)})
}

// Place returns the group and the number of the match of one of the test's bots.
func (t *Test) Place(bot int) (group *profiles.Group, match int) {
	return &t.profile.Groups[t.roster.group(bot)], t.roster.match(bot)
}
