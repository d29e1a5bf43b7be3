package pluginhost

import "context"

// A Batcher gathers the questions of one worker's bots, whatever their match.
// It and its planners are used from one goroutine at a time.
type Batcher struct {
	host  *Host
	lanes []*lane
}

// NewBatcher may be called from any goroutine.
func (h *Host) NewBatcher() *Batcher { return &Batcher{host: h} }

// Exchange gets an answer to every open question, on the virtual clock.
func (b *Batcher) Exchange(ctx context.Context) error {
	for _, l := range b.lanes {
		l.exchange(ctx)
	}
	if err := b.host.Err(); err != nil {
		return err
	}
	return ctx.Err()
}

func (b *Batcher) laneTo(p *process) *lane {
	for _, l := range b.lanes {
		if l.process == p {
			return l
		}
	}
	l := &lane{host: b.host, process: p, wake: make(chan struct{}, 1), open: map[uint64]*Planner{}}
	b.lanes = append(b.lanes, l)
	if b.host.cfg.RealClock {
		b.host.senders.Go(l.sender)
	}
	return l
}
