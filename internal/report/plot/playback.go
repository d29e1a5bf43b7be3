package plot

import (
	"cmp"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

// A Playback is what the page's player is given of a story, as JSON.
type Playback struct {
	story.Span
	Full []story.Span `json:"full"`
	// Start is the time on show at first.
	Start result.Seconds `json:"start"`
	// Ceiling is the farthest correction that the scale allows for.
	Ceiling float64 `json:"ceiling"`
	// Corrections are those that can be played, and Elsewhere holds the times of the others.
	Corrections []playedCorrection `json:"corrections,omitempty"`
	Elsewhere   []result.Seconds   `json:"elsewhere,omitempty"`
	Repeats     []story.Span       `json:"repeats,omitempty"`
	LinkEvents  []result.Span      `json:"linkEvents,omitempty"`
	Packets     []story.Packet     `json:"packets"`
	Queue       []story.Queue      `json:"queue,omitempty"`
	story.Tracks
}

type playedCorrection struct {
	story.Correction
	Text string `json:"text"`
}

// StoryPlayback returns nil for a story with no packets.
func StoryPlayback(s *story.Story) *Playback {
	if len(s.Packets) == 0 {
		return nil
	}
	p := &Playback{
		Span: story.Span{From: s.From, Until: s.Until}, Full: s.Full, Ceiling: ceiling(s.Corrections),
		Packets: s.Packets, Queue: s.Queue, Tracks: s.Tracks,
	}
	for _, c := range s.Corrections {
		if p.overlaps(c.At, c.At) {
			p.Corrections = append(p.Corrections, playedCorrection{c, describe(c)})
		} else if last := len(p.Elsewhere) - 1; last < 0 || c.At-p.Elsewhere[last] > (s.Until-s.From)/mostPoints {
			p.Elsewhere = append(p.Elsewhere, c.At)
		}
	}
	for _, e := range s.Events {
		if e.Kind == story.Repeated && p.overlaps(e.At, e.Until) {
			p.Repeats = append(p.Repeats, story.Span{From: e.At, Until: e.Until})
		}
	}
	for _, e := range s.LinkEvents {
		if p.overlaps(result.Seconds(e.From), result.Seconds(e.Until)) {
			p.LinkEvents = append(p.LinkEvents, e)
		}
	}
	p.Start = p.mostTelling()
	return p
}

// HasSnaps reports whether the game tells where the server had the player, or where a correction moved it.
func (p *Playback) HasSnaps() bool {
	return len(p.Confirmed) > 0 || slices.ContainsFunc(p.Corrections, func(c playedCorrection) bool { return c.To != nil })
}

// HasAllies reports whether the player saw any.
func (p *Playback) HasAllies() bool {
	return slices.ContainsFunc(p.Others, func(o story.Other) bool { return o.Ally })
}

// IsWhole reports whether all of the story can be played.
func (p *Playback) IsWhole() bool { return slices.Equal(p.Full, []story.Span{p.Span}) }

func (p *Playback) overlaps(from, until result.Seconds) bool {
	return slices.ContainsFunc(p.Full, func(full story.Span) bool { return from < full.Until && until >= full.From })
}

// mostTelling is the time of the farthest correction that is on the scale, or else that of the middle packet.
func (p *Playback) mostTelling() result.Seconds {
	if len(p.Corrections) == 0 {
		return p.Packets[len(p.Packets)/2].At
	}
	weight := func(c playedCorrection) float64 {
		if c.Metres > p.Ceiling {
			return 0
		}
		return c.Metres
	}
	return slices.MaxFunc(p.Corrections, func(a, b playedCorrection) int { return cmp.Compare(weight(a), weight(b)) }).At
}

// describe leaves out what is 0, which may only be what the game does not report.
func describe(c story.Correction) string {
	text := units.Printable(c.Why())
	if c.Metres > 0 {
		text += " · " + c.Distance()
	}
	if c.ReplayedTicks > 0 {
		text += " · replayed " + units.Plural(c.ReplayedTicks, "tick")
	}
	return text
}
