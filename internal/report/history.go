package report

import (
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
)

// maxHistory bounds a table of things that may go on happening for days.
const maxHistory = 100

// historyCard lists items from the latest back, so that a live page shows the news first.
func historyCard[T any](head []string, items []T, row func(T) []string) block {
	t := Table{Head: head, Labels: len(head)}
	shown := min(len(items), maxHistory)
	for i := range shown {
		t.Rows = append(t.Rows, row(items[len(items)-1-i]))
	}
	card := titled(t)
	if shown < len(items) {
		card.Legend = []string{fmt.Sprintf("%s has the %s before these.", result.FileName, whole(len(items)-shown))}
	}
	return card
}

func moment(at result.Seconds) string {
	return result.Seconds(time.Duration(at).Round(100 * time.Millisecond)).String()
}

func blameCard(r *result.Result) block {
	return historyCard([]string{"Who was to blame", "party", "bots", "what happened"}, r.Blame, func(b result.Blame) []string {
		return []string{moment(b.From) + "–" + moment(b.Until), string(b.Party), whole(b.Bots), b.Text}
	})
}

func steeringCard(r *result.Result) block {
	return historyCard([]string{"What was changed", "change"}, r.Steering, func(s result.Steering) []string {
		return []string{"at " + moment(s.At), s.String()}
	})
}
