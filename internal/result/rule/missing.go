package rule

import (
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// maxMissing is the share of the bots' connected time that may have no figures.
const maxMissing = 0.01

// judgeMissingTicks keeps a run from passing on the figures that it lacks,
// unless rules on that counter select them. A server or client that fell silent fails
// the run. If the simulated network hid the figures, the run proves nothing.
func judgeMissingTicks(r *result.Result, rules []Rule) {
	m := r.Metrics[result.NameOf(metric.TicksMissing)]
	if m == nil || r.BotMicroseconds == 0 {
		return
	}
	server, client, network := m.Causes[metric.CauseServer], m.Causes[metric.CauseClient], m.Causes[metric.CauseNetwork]
	connected := float64(r.BotMicroseconds) * float64(time.Microsecond)
	unjudged := uncounted(r, rules, m, metric.CauseServer, metric.CauseClient, metric.CauseNetwork)
	share := min(unjudged*float64(r.Run.Tick)/connected, 1)
	if share <= maxMissing {
		return
	}
	missing := fmt.Sprintf("%s of the bots' time has no figures (ticks_missing), and at most %s may be missing",
		result.Beside(share, maxMissing, result.Share), result.Quantity(maxMissing, result.Share))
	// The network's share excuses only its own.
	ofGame := uncounted(r, rules, m, metric.CauseServer, metric.CauseClient)*float64(r.Run.Tick)/connected > maxMissing || max(server, client) >= network
	switch {
	case r.Partial && len(r.Run.Faults) > 0:
		// What broke the run off may have silenced both ends.
	case testerDoubt(r) != "":
		r.Because(result.LostBots, "%s", missing)
	case ofGame && server >= client:
		r.Because(result.LostBots, "%s: the server fell silent, or gave up ticks", missing)
	case ofGame:
		r.Because(result.LostBots, "%s: the clients stopped sending", missing)
	case len(r.Reasons) == 0:
		r.Because(result.NoSamples, "%s: the simulated network kept them from the bots; let its trouble end before the bots leave", missing)
	}
}
