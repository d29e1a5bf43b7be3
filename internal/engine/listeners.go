package engine

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/engine/flight"
	"github.com/loadbot-project/loadbot/internal/engine/trouble"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/netem"
)

// A Tracer follows one bot of a replay.
type Tracer struct {
	Bot int
	flight.Listener
}

// addListeners wraps the bot's recorder for those that follow it, and returns what takes its packets, or nil.
func (s *botState) addListeners() path.Listener {
	w, c := s.matchBots.worker, &s.matchBots.worker.engine.config
	if c.Tracer != nil && c.Tracer.Bot == s.number {
		s.listener = c.Tracer.Listener
		s.recorder = record.Tee{s.recorder, s.listener}
	} else if c.Record {
		s.listener = flight.NewRecorder(c.Duration, s.figures.WarmupEnd)
		s.figures.Follow(s.listener, flight.Kept)
	}
	if !c.Lineup.Metrics.Definition(metric.Corrections).OpenCauses {
		return s.listener // Its game finds the exact cause of each correction, if it has any.
	}
	if w.tallies[s.group.Name] == nil {
		g := s.group
		eventsOf := func(rank int) []netem.Event { return g.Network.EventsOf(derive(c.Seed, forLink, g.First+rank, 0)) }
		w.tallies[g.Name] = trouble.NewGroup(c.Lineup.Warmup, c.Duration, g.End-g.First, eventsOf, g.Client.Pause)
	}
	s.trouble = trouble.New(w.tallies[s.group.Name], s.number, s.figures.Measures)
	weigher := &weigher{s.recorder, s.trouble, s.listener}
	s.recorder = weigher
	return weigher
}

// A weigher shows a detector the packets, and the corrections that have no cause.
type weigher struct {
	metric.Recorder
	trouble  *trouble.Detector
	listener flight.Listener // may be nil
}

func (w *weigher) Packet(p path.Transmission) {
	w.trouble.Packet(p)
	if w.listener != nil {
		w.listener.Packet(p)
	}
}

func (w *weigher) Count(id metric.ID, at time.Duration, n int) {
	w.Recorder.Count(id, at, n)
	w.weigh(id, at, n)
}

func (w *weigher) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	w.Recorder.CountCause(id, at, cause, n)
	if cause == "" || cause == metric.CauseUnexplained {
		w.weigh(id, at, n)
	}
}

func (w *weigher) weigh(id metric.ID, at time.Duration, n int) {
	if id != metric.Corrections || n <= 0 {
		return
	}
	signs := w.trouble.Corrected(at, n)
	if w.listener != nil {
		w.listener.Preceded(at, signs)
	}
}

// gatherListeners adds the worker's tallies and flight recorders to an outcome.
func (w *worker) gatherListeners(o *Outcome) {
	for name, group := range w.tallies {
		o.Estimate = o.Estimate.With(name, &group.Tally)
	}
	for _, mb := range w.matches {
		for i := range mb.bots {
			if recorder, ok := mb.bots[i].listener.(*flight.Recorder); ok {
				o.Recorders[mb.bots[i].number] = recorder
			}
		}
	}
}
