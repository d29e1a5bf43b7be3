package record

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/result"
)

// relayedWithin is how long a client's silence, or its return, may take to show in what the server sends to the others.
const relayedWithin = result.Seconds(250 * time.Millisecond)

// gatherBlame adds to what the bots found by themselves what only the whole run shows.
func gatherBlame(r *result.Result, known []result.Blame) []result.Blame {
	spans := slices.Concat(known, latePlans(r, known))
	for i, b := range spans {
		if waitedForClient(b, known) {
			spans[i].Party, spans[i].Text = blame.Client, blame.WaitedFor
		}
	}
	return spans
}

// waitedForClient reports whether a server's silence began and ended with a client's. In lockstep, a
// server has nothing to send while one player is frozen, and to each of the others it looks frozen itself.
func waitedForClient(silence result.Blame, known []result.Blame) bool {
	follows := func(server, client result.Seconds) bool {
		return server >= client-relayedWithin/2 && server <= client+relayedWithin
	}
	return silence.Text == blame.FellSilent && slices.ContainsFunc(known, func(b result.Blame) bool {
		return b.Party == blame.Client && follows(silence.From, b.From) && follows(silence.Until, b.Until)
	})
}

// latePlans lays on the plugins the points of the timeline in which plans came late, and the tester was on time.
func latePlans(r *result.Result, known []result.Blame) (spans []result.Blame) {
	for i, point := range r.Timeline {
		span := result.Blame{Party: blame.Plugin, From: r.PointStart(i), Until: point.At, Text: "plans came late"}
		span.Bots = int(min(point.Metrics.Count(result.NameOf(metric.PlansLate)), int64(r.Run.Bots)))
		stalled := func(b result.Blame) bool {
			return b.Party == blame.Tester && b.From < span.Until && b.Until >= span.From
		}
		if span.Bots > 0 && !slices.ContainsFunc(known, stalled) {
			spans = append(spans, span)
		}
	}
	return spans
}
