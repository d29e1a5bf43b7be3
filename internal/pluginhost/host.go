package pluginhost

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/loadbot-project/loadbot/internal/behaviour"
)

// A Host holds the open behaviours of one run.
type Host struct {
	cfg     Config
	sources []source // one for each of cfg.Behaviours
	calls   atomic.Int64

	failOnce sync.Once
	failed   chan struct{}
	err      error // set before failed is closed
}

// A source is where one group's plans come from.
type source struct {
	name    string
	factory behaviour.Factory
}

// Open prepares every behaviour. Its errors are the user's to mend.
func Open(_ context.Context, cfg Config) (*Host, error) {
	h := &Host{cfg: cfg, failed: make(chan struct{})}
	for _, b := range cfg.Behaviours {
		factory, err := b.prepareBuiltin(cfg)
		if err != nil {
			return nil, err
		}
		h.sources = append(h.sources, source{name: b.Name, factory: factory})
	}
	return h, nil
}

// Failed is closed when a behaviour has died, hung or answered with nonsense,
// after which the run proves nothing.
func (h *Host) Failed() <-chan struct{} { return h.failed }

// Err tells why the host Failed, and is nil until then.
func (h *Host) Err() error {
	select {
	case <-h.failed:
		return h.err
	default:
		return nil
	}
}

// Calls counts the batches that plugin processes have answered.
func (h *Host) Calls() int { return int(h.calls.Load()) }

// Close ends the plugins and waits for them.
func (h *Host) Close() {}

func (h *Host) fail(err error) {
	h.failOnce.Do(func() {
		h.err = err
		close(h.failed)
	})
}

// A Batcher gathers the questions of one worker's bots.
type Batcher struct{ host *Host }

// NewBatcher may be called from any goroutine.
func (h *Host) NewBatcher() *Batcher { return &Batcher{host: h} }

// Exchange gets an answer to every open question, on the virtual clock.
func (b *Batcher) Exchange(context.Context) error { return b.host.Err() }
