// Package exec tests a game through its own headless client, written in any
// language. Each bot is a process that talks to a loopback socket, behind which
// lies the bot's impaired link, and that prints its samples as lines of JSON.
package exec

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// Driver is the driver named exec.
var Driver driver.Driver = execDriver{}

type execDriver struct{}

func (execDriver) Name() string { return "exec" }

type options struct {
	Command       []string                `key:"command" help:"the client: a program and its arguments"`
	JoinedWhen    string                  `key:"joined_when" help:"text that a client prints once it is in the game; left out, the server's first datagram counts"`
	Server        []string                `key:"server" help:"a server to start first: a program and its arguments"`
	ReadyWhen     string                  `key:"ready_when" help:"text that the server prints once it is ready; left out, opening its port counts"`
	ReadyTimeout  time.Duration           `key:"ready_timeout" help:"how long the server may take to be ready"`
	StopTimeout   time.Duration           `key:"stop_timeout" help:"how long a program may take to end before it is killed"`
	Env           []string                `key:"env" help:"environment variables for the programs: NAME to pass one on, or NAME=VALUE"`
	Metrics       []string                `key:"metrics" help:"the standard metrics that the programs report"`
	CustomMetrics map[string]customMetric `key:"custom_metrics" help:"the programs' own metrics, by name"`
	Plans         bool                    `key:"plans" help:"answer each view that a client prints with a plan on its standard input"`
	Schema        schemaOptions           `key:"schema" help:"the names that views and plans use"`
}

func (execDriver) Prepare(settings driver.Settings) (driver.Game, error) {
	opts := options{ReadyTimeout: 30 * time.Second, StopTimeout: 2 * time.Second, Schema: defaultSchema()}
	if err := settings.Options.Decode(&opts); err != nil {
		return nil, err
	}
	switch {
	case len(opts.Command) == 0:
		return nil, errors.New(`options.command: name the client to start, such as [./client, "{address}"]`)
	case opts.ReadyTimeout <= 0:
		return nil, errors.New("options.ready_timeout: must be more than 0")
	case opts.StopTimeout < 0:
		return nil, errors.New("options.stop_timeout: must not be negative")
	case len(opts.Server) > 0 && opts.ReadyWhen == "" && !canSeePorts:
		return nil, errors.New("options.ready_when: on this system, give the text that the server prints once it is ready")
	}

	g := &game{options: opts}
	env, err := environment(opts.Env)
	if err != nil {
		return nil, fmt.Errorf("options.env: %w", err)
	}
	if g.client, err = newProgram(opts.Command, settings.Dir, env, clientPlaceholders); err != nil {
		return nil, fmt.Errorf("options.command: %w", err)
	}
	if len(opts.Server) > 0 {
		if g.server, err = newProgram(opts.Server, settings.Dir, env, addressPlaceholders); err != nil {
			return nil, fmt.Errorf("options.server: %w", err)
		}
	}
	if g.catalogue, err = newCatalogue(opts.Metrics, opts.CustomMetrics); err != nil {
		return nil, err
	}
	if g.schema, err = opts.Schema.check(); err != nil {
		return nil, err
	}
	return g, nil
}

// A game is one run's programs.
type game struct {
	options   options
	client    *program
	server    *program // nil unless the profile names one
	catalogue *catalogue
	schema    play.Schema
	notes     notes
	// anyClient is set once a client has been started.
	anyClient atomic.Bool

	// These are set by Launch. Ending ctx stops every program, and running
	// counts the goroutines that look after them.
	now          func() time.Duration
	ctx          context.Context
	cancel       context.CancelFunc
	running      sync.WaitGroup
	serverExited <-chan struct{} // nil without a server
}

func (g *game) Schema() play.Schema { return g.schema }

func (g *game) Metrics() metric.Set { return g.catalogue.set }

func (g *game) Launch(ctx context.Context, config driver.LaunchConfig) (string, error) {
	g.now = config.Now
	// The programs outlast ctx, so that an interrupted run still says goodbye.
	g.ctx, g.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if g.server != nil {
		return g.launchServer(ctx, config)
	}
	if len(config.Targets) == 0 {
		return "", errors.New("the clients have no server: give a target, or options.server to start one")
	}
	return "", nil
}

func (g *game) Shutdown() (notes, unmeasured []string) {
	if g.cancel == nil {
		return nil, nil
	}
	g.cancel()
	g.running.Wait()
	if !g.anyClient.Load() {
		return g.notes.all(), nil
	}
	notes, unmeasured = g.notes.all(), g.catalogue.unreported()
	if len(unmeasured) > 0 {
		notes = append(notes, fmt.Sprintf("no program printed a sample of %s during the run. Flush each line; to show that a counter is really 0, print it once with the value 0.",
			strings.Join(unmeasured, ", ")))
	}
	return notes, unmeasured
}
