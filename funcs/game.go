package funcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

const (
	// stopTimeout is how long a function may take to return once the run is over.
	stopTimeout = 2 * time.Second
	// stackLines of a panic are shown.
	stackLines = 12
)

// A game is the participants of one run.
type game struct {
	name     string
	spec     Game
	settings driver.Settings
	resolved *participant.Game

	// Start sets these.
	run     participant.Run
	server  *Server // nil unless Serve runs
	ctx     context.Context
	cancel  context.CancelFunc
	lives   sync.WaitGroup
	metrics metric.Set
	// unlisted has the metric.ID of each sample that was left out.
	unlisted sync.Map
	// evidence is of all functions, and ofServer of that one.
	evidence, ofServer evidence
	serverCrashed      atomic.Bool

	mu    sync.Mutex
	notes map[string]string // the first of each kind
}

func newGame(name string, spec Game, settings driver.Settings) (driver.Game, error) {
	if spec.Play == nil && spec.Cores == nil {
		return nil, fmt.Errorf("driver %s has no bots: give its funcs.Game a Play function, or Cores", units.Printable(name))
	}
	g := &game{name: name, spec: spec, settings: settings}
	g.resolved = &participant.Game{Game: g, Clients: g, Streams: spec.Streams, Unused: g.unused}
	if spec.Cores != nil {
		cores := participant.Of(spec.Cores)
		g.resolved.Servers, g.resolved.Gated, g.resolved.Systems = cores.Servers, cores.Gated, cores.Systems
		g.resolved.Unused = cores.Unused
	}
	if spec.Serve != nil {
		g.resolved.Servers, g.resolved.Gated, g.resolved.Systems, g.resolved.ServesAlone = servers{g}, nil, spec.Systems, true
	}
	return g.resolved, nil
}

// testersKeys are those that loadbot reads itself, or cannot know to be unread.
var testersKeys = []string{"behaviour", "client.timeout", "server.tick"}

func (g *game) unused(key, _ string, _ driver.ClientSettings) (why string) {
	covers := func(listed string) bool { return key == listed || strings.HasPrefix(key, listed+".") }
	if slices.ContainsFunc(g.spec.Keys, covers) || slices.ContainsFunc(testersKeys, covers) {
		return ""
	}
	return "if the functions do read it, list it in funcs.Game.Keys"
}

func (g *game) Schema() play.Schema {
	switch {
	case len(g.spec.Schema.Kinds) > 0 || g.spec.Schema.Game != "":
		return g.spec.Schema
	case g.spec.Cores != nil:
		return g.spec.Cores.Schema()
	}
	return play.Schema{Game: g.name, Dimensions: play.Dimensions{X: true, Y: true}, Kinds: []string{"player"}}
}

func (g *game) Metrics() metric.Set {
	if set := g.spec.Metrics; len(set.Standard)+len(set.Custom) > 0 || g.spec.Cores == nil {
		return set
	}
	return g.spec.Cores.Metrics()
}

func (g *game) lists(id metric.ID) bool {
	return slices.Contains(g.metrics.Standard, id) || metric.Custom(0) <= id && id < metric.Custom(len(g.metrics.Custom))
}

func (g *game) noteUnlisted() {
	var names []string
	for key := range g.unlisted.Range {
		if id, standard := key.(metric.ID), metric.Standard(); int(id) < len(standard) {
			names = append(names, standard[id].Name)
		} else {
			names = append(names, fmt.Sprintf("metric.Custom(%d)", int(id)-int(metric.Custom(0))))
		}
	}
	slices.Sort(names)
	if len(names) > 0 {
		g.note("unlisted", fmt.Sprintf("the samples of %s were left out: list what the functions record in funcs.Game.Metrics", strings.Join(names, ", ")))
	}
}

// Fit adds the bots to the plan.
func (g *game) Fit(plan *participant.Plan) error {
	if g.spec.Streams && plan.Transport == participant.UDP {
		plan.FilesPerBot = max(plan.FilesPerBot, 2)
	}
	if g.spec.Play == nil {
		return plan.NeedServer()
	}
	return cmp.Or(g.fitGoroutines(plan), plan.NeedServer())
}

func (g *game) fitGoroutines(plan *participant.Plan) error {
	switch {
	case plan.Scheduled:
		return errors.New("runs goroutines, which cannot share a virtual clock with options.server: use --clock real")
	case plan.Virtual && !g.resolved.MayBubble:
		return fmt.Errorf("%w: use --clock real, or run the profile from go test with package loadbottest", participant.ErrNeedsBubble)
	}
	plan.Bubble, plan.NoDigest = plan.Virtual, "the network is the same for a seed, but the order in which goroutines run is not"
	return nil
}

func (g *game) Start(ctx context.Context, run participant.Run) {
	// The functions outlast ctx, so that an interrupted run still says goodbye.
	g.ctx, g.cancel = context.WithCancel(context.WithoutCancel(ctx))
	g.run, g.notes, g.server, g.metrics = run, map[string]string{}, nil, g.Metrics()
	g.unlisted.Clear()
	g.evidence, g.ofServer = newEvidence(g.metrics), newEvidence(g.metrics)
}

// NewBot is only called by those who have wrapped the game, and so hidden its paths from it.
func (g *game) NewBot(config driver.BotConfig) driver.Bot {
	if g.spec.Play != nil {
		panic("funcs: a game whose bots are functions cannot be wrapped: wrap its Play function")
	}
	return g.spec.Cores.NewBot(config)
}

func (g *game) NewParticipant(config driver.BotConfig, life participant.Life) driver.Bot {
	if g.spec.Play == nil {
		return g.NewBot(config)
	}
	return newLife(g, config, life)
}

func (g *game) Stop() {
	g.cancel()
	returned := make(chan struct{})
	go func() {
		g.lives.Wait()
		close(returned)
	}()
	if !chans.ClosesWithin(returned, stopTimeout) {
		g.note("bot ignores", "a bot's function ignores its context: it was still running after the run")
	}
	if g.server != nil {
		g.stopServer()
	}
	g.noteUnlisted()
}

func (g *game) Findings() participant.Findings {
	g.mu.Lock()
	defer g.mu.Unlock()
	return participant.Findings{
		Notes: slices.Sorted(maps.Values(g.notes)), Evidence: g.gatherEvidence(), ByServers: g.ofServer.names(g.metrics), ServerCrashed: g.serverCrashed.Load(),
	}
}

func (g *game) note(kind, text string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.notes[kind] = cmp.Or(g.notes[kind], text)
}

var errPanicked = errors.New("panicked")

// guard makes an error of a panic, and notes where it happened.
func (g *game) guard(who string, call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			_, stack, _ := strings.Cut(string(debug.Stack()), "\npanic(")
			lines := strings.Split(strings.TrimSpace(stack), "\n")[2:]
			g.note(who+" panic", fmt.Sprintf("the %s panicked: %s\n    %s",
				who, units.Printable(fmt.Sprint(value)), strings.ReplaceAll(strings.Join(lines[:min(len(lines), stackLines)], "\n    "), "\t", "  ")))
			err = fmt.Errorf("%s %w", who, errPanicked)
		}
	}()
	return call()
}
