package report

import (
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/result/story"
)

// spanRemarks say where a story is from, and of which times it has less than all.
func spanRemarks(s *story.Story) (remarks []remark) {
	isWhole := func(spans []story.Span) bool {
		return slices.Equal(spans, []story.Span{{From: s.From, Until: s.Until}})
	}
	add := func(text string) { remarks = append(remarks, note(text)) }
	switch {
	case !s.Recorded && !isWhole(s.Full):
		add("packets and positions are kept for " + spanWords(s.Full) + "; --from and --until give those of any other time")
	case !s.Recorded:
	case isWhole(s.Full):
		add("this is the run as it happened, recorded in full")
	case isWhole(s.Listed):
		add("this is the run as it happened, recorded in full for " + spanWords(s.Full))
		add("for the rest, every correction is listed, and lost packets and other events are only in the totals")
	default:
		add("this is the run as it happened, recorded in full for " + spanWords(s.Full))
		add("every correction is listed for " + spanWords(s.Listed) + ", and for the rest there are only the totals")
	}
	return remarks
}

func spanWords(spans []story.Span) string {
	if len(spans) == 0 {
		return "none of this time"
	}
	return strings.Join(each(spans, func(s story.Span) string { return story.Clock(s.From) + " to " + story.Clock(s.Until) }), " and ")
}
