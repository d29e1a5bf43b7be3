package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run/setup"
)

// changesMax bounds the steering of one result.
const changesMax = 10_000

// These are in the errors of Steer.
var (
	ErrNoGroup = errors.New("there is no such group")
	ErrNoRoom  = errors.New("there is no room for so many bots")
	ErrOver    = errors.New("the run is over")
)

// errStopRequested is why a run ends that a Control has stopped.
var errStopRequested = errors.New("the run was told to stop")

// A Control steers one run of a test, whose Options it is given in. Its methods may be
// called from any goroutine, even before the run, and never wait for the bots.
type Control struct {
	test     *Test
	steering *engine.Steering
	// setup is the test's, with rows for the bots that were added.
	setup   atomic.Pointer[setup.Plan]
	session atomic.Pointer[session]
	stopped atomic.Bool

	// deciding is held for all of a Steer, which may read the data. Only its holder changes what mu guards.
	deciding sync.Mutex
	mu       sync.Mutex
	groups   []controlledGroup
	changes  []result.Steering
	switches []networkSwitch
}

type controlledGroup struct {
	// places is the most bots that it has had.
	bots, places int
	network      string
}

// A networkSwitch is when a group moved to a network.
type networkSwitch struct {
	at      time.Duration
	group   int
	network *networks.Network
}

// A Change is what to do to a group. What is nil stays as it is.
type Change struct {
	// Bots is how many are to play. Any among them that have failed, dropped or left try again.
	Bots    *int
	Network *networks.Network
	// NetworkName, unless "", stands for the network's settings in the result.
	NetworkName string
}

// A GroupState is how a group stands.
type GroupState struct {
	Name string
	// Bots is how many it should have, and Playing how many are connected. Joining counts those
	// that have yet to get in or fail, and is above 0 from a Steer until that has been carried out.
	Bots, Playing, Joining int
	Network                string
}

// NewControl returns one for a run of the test. A run that has one lasts to its end, even without bots.
func (t *Test) NewControl() *Control {
	c := &Control{test: t, steering: engine.NewSteering(len(t.profile.Groups))}
	c.setup.Store(t.setup)
	for _, g := range t.profile.Groups {
		c.groups = append(c.groups, controlledGroup{bots: g.Bots, places: g.Bots, network: g.NetworkName()})
	}
	return c
}

// Elapsed reads the real clock of the run, which is 0 until the bots start.
func (c *Control) Elapsed() time.Duration {
	if s := c.session.Load(); s != nil {
		return min(s.clock.Now(), c.test.profile.Duration)
	}
	return 0
}

// Groups gives them in the profile's order.
func (c *Control) Groups() []GroupState {
	c.mu.Lock()
	defer c.mu.Unlock()
	states := make([]GroupState, len(c.groups))
	for i, g := range c.groups {
		joining := c.steering.Joining(i) // first, so that at 0 all who joined are counted as playing
		states[i] = GroupState{Name: c.test.profile.Groups[i].Name, Bots: g.bots, Playing: c.steering.Playing(i), Joining: joining, Network: g.network}
	}
	return states
}

// Changes lists what has been done so far. A nil Control has done nothing.
func (c *Control) Changes() []result.Steering {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.changes)
}

// Stop ends the run. Its result is partial: it may fail, but never pass.
func (c *Control) Stop() {
	c.stopped.Store(true)
	if s := c.session.Load(); s != nil {
		s.halt(errStopRequested)
	}
}

func (c *Control) attach(s *session) {
	c.session.Store(s)
	if c.stopped.Load() {
		s.halt(errStopRequested)
	}
}

// CheckSteering tells why no group of a run with these options can be steered. It can always be stopped.
func (t *Test) CheckSteering(shard result.Shard) error {
	switch {
	case t.lineup.Virtual && !t.lineup.Bubble:
		return errors.New("a run on the virtual clock cannot be steered, since its seed must decide it: use --clock real")
	case shard.Count > 1:
		return errors.New("a shard cannot be steered, since all shards must play the same profile: run it whole")
	}
	return nil
}

// Steer changes a group. After an error, nothing has changed.
func (c *Control) Steer(group string, change Change) error {
	c.deciding.Lock()
	defer c.deciding.Unlock()
	index, err := c.find(group)
	if err != nil {
		return err
	}
	plan := c.setup.Load()
	if change.Network != nil && c.test.lineup.GameOf(group).Unlinked {
		return errors.New("with options.protocol none the group has no link, so no network would apply")
	}
	if change.Bots != nil {
		if plan, err = c.makeRoom(index, *change.Bots); err != nil {
			return err
		}
	}
	if err := c.checkOpen(); err != nil {
		return err
	}
	if change.Bots != nil || change.Network != nil {
		c.setup.Store(plan)
		c.apply(index, change)
	}
	return nil
}

func (c *Control) find(group string) (index int, _ error) {
	names := c.test.spec.Groups
	if index = slices.Index(names, group); index < 0 {
		return 0, fmt.Errorf("%w as %s: %s", ErrNoGroup, units.Quote(group), units.Suggest(group, names))
	}
	return index, nil
}

// checkOpen tells why the run takes no change.
func (c *Control) checkOpen() error {
	var shard result.Shard
	s := c.session.Load()
	if s != nil {
		shard = s.options.Shard
	}
	switch {
	case c.stopped.Load() || s != nil && s.ctx.Err() != nil || c.Elapsed() == c.test.profile.Duration:
		return ErrOver
	case len(c.changes) == changesMax:
		return fmt.Errorf("a run takes at most %s changes", units.Number(changesMax))
	}
	return c.test.CheckSteering(shard)
}

// makeRoom checks a group's new size against the limits, and returns the setup that has rows for it.
func (c *Control) makeRoom(group, bots int) (*setup.Plan, error) {
	t, plan, more := c.test, c.setup.Load(), bots-c.groups[group].places
	switch {
	case bots < 0:
		return nil, errors.New("a group cannot have fewer than 0 bots")
	case more <= 0:
		return plan, nil
	}
	err := t.checkRoom(t.profile.Groups[group].Name, c.places()+min(more, profiles.MaxBots+1))
	if err == nil {
		plan, err = plan.Grow(group, more)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoRoom, err)
	}
	return plan, nil
}

// places counts the bots that the run has had.
func (c *Control) places() (n int) {
	for _, g := range c.groups {
		n += g.places
	}
	return n
}

// checkRoom tells why the run cannot have had so many bots in all, once a group has grown.
func (t *Test) checkRoom(group string, bots int) error {
	seats := t.lineup.Servers * t.roster.BotsPerServer
	switch why := t.lineup.CannotGrow[group]; {
	case why != "":
		return errors.New(why)
	case bots > profiles.MaxBots:
		return fmt.Errorf("one process runs at most %s", units.Number(profiles.MaxBots))
	case seats == 0 || bots <= seats || t.lineup.OpensMatches:
		return t.reserveFiles(bots, (bots-1)/t.roster.MatchSize+1, Options{}.workers())
	case t.lineup.BotsPerServer > 0:
		return fmt.Errorf("the servers that were started have %s in all, and no other is started while the run lasts: "+
			"start it with the most bots that you need, and take some away", units.Plural(seats, "seat"))
	}
	return fmt.Errorf("with this bots_per_target, the targets have %s in all", units.Plural(seats, "seat"))
}

func (c *Control) apply(group int, change Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	g, at := &c.groups[group], c.Elapsed()
	done := result.Steering{At: result.Seconds(at.Truncate(time.Millisecond)), Group: c.test.profile.Groups[group].Name}
	if change.Bots != nil {
		g.bots, g.places, done.Bots = *change.Bots, max(g.places, *change.Bots), new(*change.Bots)
	}
	order := engine.Order{At: at, Group: group, Bots: done.Bots}
	if n := change.Network; n != nil {
		g.network = cmp.Or(change.NetworkName, n.String())
		done.Network, order.Network = g.network, n.Model
		c.switches = append(c.switches, networkSwitch{at, group, n})
	}
	c.changes = append(c.changes, done)
	c.steering.Give(order)
}
