package rule

import (
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/result"
)

// maxMissing is the share of the bots' connected time that may have no figures.
const maxMissing = 0.01

// judgeMissingTicks keeps a run from passing on the figures that it lacks,
// unless rules on that counter select them. A server or client that fell silent fails
// the run. If the simulated network hid the figures, the run proves nothing.
func judgeMissingTicks(r, calm *result.Result, rules []Rule) {
	m := r.Metrics[result.NameOf(metric.TicksMissing)]
	if m == nil || r.BotMicroseconds == 0 {
		return
	}
	server, client, network := m.Causes[metric.CauseServer], m.Causes[metric.CauseClient], m.Causes[metric.CauseNetwork]
	share := missingShare(r, rules, metric.CauseServer, metric.CauseClient, metric.CauseNetwork)
	if share <= maxMissing {
		return
	}
	missing := fmt.Sprintf("%s of the bots' time has no figures (ticks_missing), and at most %s may be missing",
		result.Beside(share, maxMissing, result.Share), result.Quantity(maxMissing, result.Share))
	// The network's share excuses only its own.
	ofGame := missingShare(r, rules, metric.CauseServer, metric.CauseClient) > maxMissing || max(server, client) >= network
	switch {
	case r.Partial && len(r.Run.Faults) > 0:
		// What broke the run off may have silenced both ends.
	case testerDoubt(r) != "" && !stalledBeyondDoubt(r, calm, rules):
		r.Because(result.LostBots, "%s", missing)
	case ofGame && onlyWaited(r):
		r.Because(result.LostBots, "%s: %s", missing, blame.WaitedFor)
	case ofGame && server >= client:
		r.Because(result.LostBots, "%s: the server fell silent, or gave up ticks", missing)
	case ofGame:
		r.Because(result.LostBots, "%s: the clients stopped sending", missing)
	case len(r.Reasons) == 0:
		r.Because(result.NoSamples, "%s: the simulated network kept them from the bots; let its trouble end before the bots leave", missing)
	}
}

// onlyWaited reports whether each of the server's silences was a wait for a client.
func onlyWaited(r *result.Result) bool {
	return !r.Blames(blame.Server) && slices.ContainsFunc(r.Blame, func(b result.Blame) bool { return b.Text == blame.WaitedFor })
}

// missingShare is how much of the bots' time is missing for some causes, and allowed by no rule.
func missingShare(r *result.Result, rules []Rule, causes ...string) float64 {
	m := r.Metrics[result.NameOf(metric.TicksMissing)]
	if m == nil || r.BotMicroseconds == 0 {
		return 0
	}
	return min(uncounted(r, rules, m, causes...)*float64(r.Run.Tick)/float64(time.Duration(r.BotMicroseconds)*time.Microsecond), 1)
}

// stalledBeyondDoubt reports whether the server was silent for far longer than the tester was in trouble.
func stalledBeyondDoubt(whole, calm *result.Result, rules []Rule) bool {
	return missingShare(whole, rules, metric.CauseServer) > maxMissing+2*max(calm.LeftOutShare(), whole.Ratio(metric.FramesLate)) && whole.MachineDrops() <= result.DistortingMachineDrops
}
