package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
)

func moment(at result.Seconds) string {
	return result.Seconds(time.Duration(at).Round(100 * time.Millisecond)).String()
}

// blameCard has a row for each kind of trouble, so that a frequent one hides no other.
func blameCard(r *result.Result) block {
	t := Table{Head: []string{"Who is to blame", "for what", "spans", "most bots", "first began", "last ended"}, Labels: 2}
	type kind struct {
		result.Blame
		spans int
	}
	var kinds []kind
	for _, b := range r.Blame {
		i := slices.IndexFunc(kinds, func(k kind) bool { return k.Party == b.Party && k.Text == b.Text })
		if i < 0 {
			i, kinds = len(kinds), append(kinds, kind{Blame: b})
		}
		k := &kinds[i]
		k.spans, k.Bots, k.Until = k.spans+1, max(k.Bots, b.Bots), max(k.Until, b.Until)
	}
	t.Rows = each(kinds, func(k kind) []string {
		return []string{string(k.Party), k.Text, whole(k.spans), whole(k.Bots), moment(k.From), moment(k.Until)}
	})
	return titled(t)
}

// steeringCard lists the latest changes first. A script may go on making them for days.
func steeringCard(r *result.Result) block {
	const most = 100
	earlier := max(len(r.Steering)-most, 0)
	card := block{Table: Table{Head: []string{"When", "what was changed"}, Labels: 2}}
	for _, change := range slices.Backward(r.Steering[earlier:]) {
		card.Table.Rows = append(card.Table.Rows, []string{moment(change.At), change.String()})
	}
	if earlier > 0 {
		card.Legend = []string{fmt.Sprintf("%s has the %s before these.", result.FileName, whole(earlier))}
	}
	return card
}
