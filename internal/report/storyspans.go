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
		add("packets and positions are kept " + spanWords(s.Full) + "; --from and --until give those of any other time")
	case !s.Recorded:
	case isWhole(s.Full):
		add("this is the run as it happened, recorded in full")
	case isWhole(s.Listed):
		add("this is the run as it happened, recorded in full " + spanWords(s.Full))
		add("for the rest, every correction is listed, but not lost packets and other events")
	default:
		add("this is the run as it happened, recorded in full " + spanWords(s.Full))
		add("every correction is listed " + spanWords(s.Listed) + ", but not for the rest")
	}
	if _, totalled := s.Totals[story.LostUp]; s.Recorded && !totalled {
		add("without --from and --until, there are totals of what is not listed too")
	}
	return remarks
}

func spanWords(spans []story.Span) string {
	if len(spans) == 0 {
		return "for none of this time"
	}
	return strings.Join(each(spans, func(s story.Span) string { return "from " + story.Clock(s.From) + " to " + story.Clock(s.Until) }), " and ")
}
