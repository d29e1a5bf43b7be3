package pluginhost

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

var defaultTimeouts = behaviour.Timeouts{Start: 30 * time.Second, Prepare: 30 * time.Second, Plan: 5 * time.Second}

// A process is a running plugin.
type process struct {
	behaviour.Plugin
	opening opening
}

func startProcess(ctx context.Context, b Behaviour, log io.Writer, limits behaviour.Timeouts) (*process, error) {
	plugin, err := behaviour.StartPlugin(ctx, behaviour.PluginSpec{Command: b.Command, Dir: b.Dir, Env: b.Env, Log: log, Timeouts: limits})
	if err != nil {
		return nil, err
	}
	return &process{Plugin: plugin}, nil
}

// offer finds the named behaviour. A plugin's only one needs no name.
func (p *process) offer(name string) (behaviour.Description, error) {
	offers := p.Offers()
	switch i, err := find(name, offers); {
	case err == nil:
		return offers[i], nil
	case name != "":
		p.Stop() // so that all of its output is in
		return behaviour.Description{}, fmt.Errorf("%s has no behaviour %s: %w%s", p.Name(), units.Quote(name), err, p.QuoteOutput())
	case len(offers) > 1:
		return behaviour.Description{}, fmt.Errorf("%s has several behaviours, so give a name: %w", p.Name(), err)
	}
	return offers[0], nil
}

// prepare sets the offer up as the plugin's group with this number.
func (p *process) prepare(ctx context.Context, group int, offer behaviour.Description, cfg Config) error {
	b := cfg.Behaviours[group]
	b.Name = offer.Name
	switch refusal, err := p.Prepare(ctx, group, offer, b.Schema, b.Params, cfg.Tick); {
	case err != nil:
		return at(b.Pos, err)
	case refusal != nil:
		return b.refused(refusal)
	}
	return nil
}

// Describe starts a plugin, asks what it offers, and ends it.
func Describe(ctx context.Context, command, env []string, log io.Writer) ([]behaviour.Description, error) {
	p, err := startProcess(ctx, Behaviour{Command: command, Env: env}, log, defaultTimeouts)
	if err != nil {
		return nil, err
	}
	p.Stop()
	return p.Offers(), nil
}
