package loadbottest

import (
	"context"
	"testing"

	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result/story"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/run/explain"
)

// Explain plays the profile on the virtual clock, and logs and returns what happened to one bot, as loadbot
// explain does. With functions that is a run of its own: the seed gives the same network, but not the same order of goroutines.
func Explain(t *testing.T, config Config, bot int) string {
	t.Helper()
	config.RealClock = false
	base, drivers := config.load(t)
	test, err := run.Prepare(base, drivers)
	check(t, err)
	var told *story.Story
	tell := func(ctx context.Context) (err error) {
		told, err = explain.Tell(ctx, test, explain.Request{Bot: bot, From: base.Warmup, Until: base.Duration})
		return err
	}
	if test.Lineup().Bubble {
		check(t, inNewBubble(t, tell))
	} else {
		check(t, tell(t.Context()))
	}
	config.save(t, report.StoryFiles(told))
	text := report.Story(told, report.Theme{})
	t.Log("\n" + text)
	return text
}
