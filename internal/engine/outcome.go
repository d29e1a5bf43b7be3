package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/engine/flight"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// An Outcome is what the engine knows of a run.
type Outcome struct {
	// Stopped is when the run was cut short, or Never, and Err is why, if the engine did that.
	Stopped time.Duration
	Err     error
	// CloseErr tells of sockets that could not be closed.
	CloseErr error
	// Collectors are the workers' own, at the end. In mid-run, Batches has their samples.
	Collectors []*record.Collector
	Batches    []*record.Batch
	// Missing, in mid-run, is what the bots that are playing have lost so far.
	Missing []record.Missing
	// Hints are the drivers' advice on the ways that their bots ended.
	Hints     []string
	Blame     blame.Ledger
	AnyJoined bool
	BotTicks  int64
	// Tick is the shortest that a bot learnt from its server, or 0.
	Tick time.Duration
	// LongestStall covers the warm-up and the goodbyes too, in which a stall can still drop bots.
	LongestStall time.Duration
	// CanCarry estimates how many bots this machine would keep on time, or is 0.
	CanCarry float64
	// Flows has a destination once for each match that used it, and none that is hosted.
	Flows []result.Flow
	// Estimate has yet to be concluded. It and Recorders, which is by bot, are nil in mid-run.
	Estimate  *estimate.Estimate
	Recorders map[int]*flight.Recorder
	// Unbalanced says that a packet on a link is not accounted for.
	Unbalanced bool
}

// shortest passes over 0.
func shortest(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// outcome comes once everything has stopped.
func (e *Engine) outcome(stopped time.Duration) Outcome {
	var vanished int64
	for _, station := range e.stations {
		t := station.Totals()
		vanished += t.Sent - t.Received - t.Lost
	}
	// With both ends here, datagrams that vanished without a word can be counted too.
	if e.config.Fleet.NewMatch != nil && vanished > 0 {
		e.config.Shared.CountCause(metric.PacketsDropped, min(stopped, e.config.Duration)-1, metric.CauseMachine, int(vanished))
	}
	parts := make([]Outcome, len(e.workers))
	for i, w := range e.workers {
		parts[i] = w.outcome()
	}
	o := e.join(parts)
	o.Stopped, o.CanCarry = stopped, e.canCarry
	o.Recorders = map[int]*flight.Recorder{}
	for _, w := range e.workers {
		w.gatherListeners(&o)
		o.Collectors = append(o.Collectors, w.collector)
		o.Unbalanced = o.Unbalanced || slices.ContainsFunc(w.matches, func(mb *matchBots) bool { return !mb.paths.Balances() })
	}
	return o
}

// join adds the workers' outcomes to what the engine itself knows.
func (e *Engine) join(parts []Outcome) Outcome {
	e.mu.Lock()
	o := Outcome{Err: e.err, Hints: slices.Sorted(slices.Values(e.hints)), AnyJoined: e.anyJoined.Load()}
	e.mu.Unlock()
	for _, note := range e.paces.Notes() {
		o.Hints = append(o.Hints, notTested+": "+note)
	}
	for _, part := range parts {
		o.Stopped, o.LongestStall = max(o.Stopped, part.Stopped), max(o.LongestStall, part.LongestStall)
		o.Batches, o.Flows = append(o.Batches, part.Batches...), append(o.Flows, part.Flows...)
		o.Missing = append(o.Missing, part.Missing...)
		o.Tick = shortest(o.Tick, part.Tick)
		o.BotTicks += part.BotTicks
		o.Blame.Absorb(&part.Blame)
	}
	return o
}

// outcome shares nothing that the worker will change.
func (w *worker) outcome() Outcome {
	o := Outcome{BotTicks: w.botTicks, Tick: w.learntTick, LongestStall: w.longestStall}
	o.Blame.Absorb(&w.blame)
	w.blameStalls(&o.Blame)
	for _, mb := range w.matches {
		for t := range mb.paths.Traffic {
			o.Flows = append(o.Flows, result.Flow{Protocol: t.Protocol, Address: t.Addr.String(), Packets: t.Packets, Bytes: t.Bytes})
		}
	}
	return o
}
