package run

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A worker is what one goroutine needs to run squads, on either clock.
type worker struct {
	*session
	station   transport.Station
	batcher   *pluginhost.Batcher
	collector *result.Collector
	squads    []*squad
	// end is when the bots leave: the profile's duration, unless the run is cut short.
	end      time.Duration
	ledger   ledger
	botTicks int64
	// longestStall covers the warm-up and the goodbyes too, in which a stall can still drop bots.
	longestStall time.Duration
}

func (s *session) newWorker(network transport.Network) (*worker, error) {
	station, err := s.newStation(network)
	if err != nil {
		return nil, err
	}
	w := &worker{
		session: s, station: station, batcher: s.plugins.NewBatcher(), collector: s.layout.NewCollector(),
		end: s.profile.Duration,
	}
	s.workers = append(s.workers, w)
	return w, nil
}

// busy reports whether any of the worker's bots is not yet gone.
func (w *worker) busy() bool {
	return slices.ContainsFunc(w.squads, func(q *squad) bool { return q.present > 0 })
}

// abandon lets go of the bots that a run that was cut short has left. They
// have neither failed nor been dropped.
func (w *worker) abandon(now time.Duration) {
	for _, q := range w.squads {
		for i := range q.seats {
			if s := &q.seats[i]; s.bot != nil {
				s.now = max(s.now, now)
				s.dismiss()
			}
		}
	}
}

// balances reports whether every packet that was offered to a link is accounted for.
func (w *worker) balances() bool {
	onLinks := 0
	for _, q := range w.squads {
		onLinks += q.up.Len() + q.down.Len()
	}
	return w.ledger.balances(onLinks)
}
