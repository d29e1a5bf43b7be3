package explain

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

// A story has at most clipsMax clips in full, or that of a long run would be too large to open.
const (
	clipLength = 10 * time.Second
	clipsMax   = 12
)

// A clip is the detail of one stretch of a story.
type clip struct {
	corrections int
	packets     []story.Packet
	queue       []story.Queue
	sightings   []play.Sighting
}

// clips keeps the latest two, and those with the most corrections.
type clips struct {
	from, until, length time.Duration
	// kept is by the clip's number, and begun counts the numbers so far.
	kept  map[int]*clip
	begun int
}

// at returns the clip that holds a time, or a blank if that has been let go.
func (cs *clips) at(at time.Duration) *clip {
	number := int((at - cs.from) / cs.length)
	for ; cs.begun <= number; cs.begun++ {
		if len(cs.kept) == clipsMax {
			older := slices.Sorted(maps.Keys(cs.kept))[:clipsMax-1]
			delete(cs.kept, slices.MinFunc(older, func(a, b int) int { return cs.kept[a].corrections - cs.kept[b].corrections }))
		}
		cs.kept[cs.begun] = new(clip)
	}
	if c := cs.kept[number]; c != nil {
		return c
	}
	return new(clip)
}

// fill gives a story, which has its corrections, all that it has only in its full spans.
func (cs *clips) fill(s *story.Story) {
	cs.at(cs.until - 1)
	s.Packets = []story.Packet{}
	var sightings []play.Sighting
	for _, number := range slices.Sorted(maps.Keys(cs.kept)) {
		c, from := cs.kept[number], cs.from+time.Duration(number)*cs.length
		if cs.kept[number-1] == nil {
			s.Full = append(s.Full, story.Span{From: result.Seconds(from)})
		}
		s.Full[len(s.Full)-1].Until = result.Seconds(min(from+cs.length, cs.until))
		s.Packets, s.Queue, sightings = append(s.Packets, c.packets...), append(s.Queue, c.queue...), append(sightings, c.sightings...)
	}
	slices.SortStableFunc(s.Packets, func(a, b story.Packet) int { return cmp.Compare(a.At, b.At) })
	slices.SortStableFunc(s.Queue, func(a, b story.Queue) int { return cmp.Compare(a.At, b.At) })
	s.Locate(sightings)
}
