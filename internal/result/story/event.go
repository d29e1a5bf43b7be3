package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
)

// An Event is one line of a story: one thing, or a run of like things.
type Event struct {
	At    result.Seconds `json:"at"`
	Until result.Seconds `json:"until"`
	Kind  Kind           `json:"kind"`
	Cause string         `json:"cause,omitempty"`
	Count int            `json:"count"`
	Text  string         `json:"text"`

	// Low and High are a target's start and end. For others, High is the most
	// metres or milliseconds, and Low the most ticks replayed.
	Low, High float64 `json:"-"`
	// After holds the signs of trouble that went before corrections with no cause.
	After estimate.Signs `json:"-"`
	// scattered says that the things came one at a time.
	scattered bool
}

// A Kind says what an event is.
type Kind string

// The kinds of event. One that is a metric has its name.
const (
	Status     Kind = "status"
	Phase      Kind = "phase"
	LinkEvent  Kind = "link_event"
	Blame      Kind = "blame"
	LostUp     Kind = "uplink_lost"
	LostDown   Kind = "downlink_lost"
	Silence    Kind = "silence"
	Repeated   Kind = "inputs_repeated"
	InputsLost Kind = "inputs_lost"
	Discarded  Kind = "inputs_discarded"
	Frozen     Kind = "frozen_ticks"
	Corrected  Kind = "corrections"
	Resynced   Kind = "resyncs"
	Denied     Kind = "hits_denied"
	TargetRose Kind = "target_rose"
	TargetFell Kind = "target_fell"
)

// reach is the longest pause within a run of a kind, or less than 0 if it never joins.
func (k Kind) reach(tick time.Duration) time.Duration {
	switch k {
	case Status, Phase, Silence, TargetRose, TargetFell:
		return -1
	case LinkEvent:
		return 2 * time.Second
	case Denied, Blame:
		return time.Second
	case Corrected, Resynced:
		return 15 * tick
	}
	return 4 * tick
}

// Narrate orders events, joins the runs, and words them.
func Narrate(events []Event, tick time.Duration, verbose bool) []Event {
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	events = join(events, func(run, next Event) bool { return time.Duration(next.At-run.Until) <= run.Kind.reach(tick) })
	if !verbose {
		// A lossy link drops lone packets all the time, which would bury the rest.
		const longest = result.Seconds(5 * time.Second)
		for i, e := range events {
			events[i].scattered = e.Count == 1 && (e.Kind == LostUp || e.Kind == LostDown)
		}
		events = join(events, func(run, next Event) bool { return next.scattered && next.At-run.At < longest })
	}
	for i := range events {
		events[i].Text = events[i].sentence()
	}
	return events
}

// join adds each event to the last of its like, if it continues that one.
func join(events []Event, continues func(run, next Event) bool) []Event {
	type likeness struct {
		kind      Kind
		cause     string
		scattered bool
	}
	runs, last := []Event{}, map[likeness]int{}
	for _, e := range events {
		like := likeness{e.Kind, e.Cause, e.scattered}
		if i, ok := last[like]; ok && continues(runs[i], e) {
			run := &runs[i]
			run.Until, run.Count = max(run.Until, e.Until), run.Count+e.Count
			run.Low, run.High, run.After = max(run.Low, e.Low), max(run.High, e.High), run.After|e.After
			continue
		}
		last[like], runs = len(runs), append(runs, e)
	}
	return runs
}

func (e Event) sentence() string {
	switch e.Kind {
	case Status:
		return "the bot " + e.Cause
	case Phase:
		return "phase " + e.Cause + " began" + e.lasting()
	case LinkEvent:
		return "link event " + e.Cause + e.times() + e.lasting()
	case Blame:
		return e.Cause + e.times() + e.lasting()
	case LostUp, LostDown:
		return e.loss()
	case Silence:
		return "no snapshot came for " + result.Quantity(e.High, metric.Milliseconds)
	case Repeated:
		return "the server repeated " + units.Plural(e.Count, "input") + e.lasting()
	case InputsLost:
		return units.Plural(e.Count, "input") + " never reached the server" + e.lasting()
	case Discarded:
		return "the server discarded " + units.Plural(e.Count, "queued input") + e.lasting()
	case Frozen:
		return "the server held the player still for " + units.Plural(e.Count, "tick") + e.lasting()
	case Corrected:
		return e.correction()
	case Resynced:
		return "the bot resynchronised with the server" + e.times() + e.lasting()
	case Denied:
		return units.Plural(e.Count, "hit") + " did not count" + e.because() + e.lasting()
	}
	verb := strings.TrimPrefix(string(e.Kind), "target_")
	return fmt.Sprintf("its target %s from %s to %s%s", verb, units.Number(e.Low), units.Number(e.High), e.lasting())
}

func (e Event) loss() string {
	text := units.Plural(e.Count, strings.TrimSuffix(string(e.Kind), "_lost")+" packet")
	switch {
	case e.Count == 1:
		text += " was lost"
	case e.scattered:
		text += " were lost one at a time"
	default:
		text += " were lost"
	}
	return text + e.because() + e.lasting()
}

// correction leaves out what is 0, which may only be what the game does not report.
func (e Event) correction() string {
	text, upTo, lasting := "the bot was corrected", "", ""
	if e.Count > 1 {
		text, upTo, lasting = fmt.Sprintf("%s %d times", text, e.Count), "up to ", e.lasting()
	}
	if e.High > 0 {
		text += " by " + upTo + result.Quantity(e.High, metric.Metres)
	}
	if e.Low > 0 {
		text += " and replayed " + upTo + units.Plural(int(e.Low), "tick")
	}
	text += e.because() + lasting
	if after := e.After.Kinds(); after[0] != estimate.Nothing {
		text += ", after " + estimate.Words(after...)
	}
	return text
}

func (e Event) because() string {
	if e.Cause == "" {
		return ""
	}
	return " (" + e.Cause + ")"
}

func (e Event) times() string {
	if e.Count == 1 {
		return ""
	}
	return fmt.Sprintf(", %d times", e.Count)
}

// lasting says when a run ended, unless it was over at once.
func (e Event) lasting() string {
	if time.Duration(e.Until-e.At) < 200*time.Millisecond {
		return ""
	}
	return ", until " + Clock(e.Until)
}

// Clock writes a time as a story does.
func Clock(at result.Seconds) string { return fmt.Sprintf("%.2f s", at.Float()) }
