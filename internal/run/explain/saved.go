package explain

import (
	"fmt"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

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
