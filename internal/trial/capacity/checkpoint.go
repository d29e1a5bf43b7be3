package capacity

import (
	"slices"

	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// keep gives Keep a copy of the search so far, with a last step that may be undecided.
func (q Request) keep(r *finding.Capacity, undecided ...finding.Step) {
	if q.Keep != nil {
		sofar := *r
		sofar.Partial, sofar.Steps, sofar.Notes = true, slices.Concat(r.Steps, undecided), slices.Clone(r.Notes)
		q.Keep(&sofar)
	}
}
