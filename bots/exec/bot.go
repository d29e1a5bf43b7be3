package exec

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec/internal/redirect"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/path"
)

// planPoll is how often a bot looks for a plan that is late.
const planPoll = 2 * time.Millisecond

// A bot is one life. It stands between a client and its link.
type bot struct {
	game    *game
	group   *group
	config  driver.BotConfig
	life    participant.Life
	link    link
	account *participant.Account
	inbox   inbox
	tracker tracker
	status  driver.Status
	lifeState

	// These are nil before the first Advance. The endpoint stays so without a link,
	// and the server unless the bot plays on one that loadbot has started.
	client   *client
	endpoint endpoint
	server   *server
	gateway  *gateway // nil on the real clock
	// wanted is the server that the client last named, which is being looked up if lookingUp.
	wanted    string
	lookingUp bool

	// view waits for the open question, if any, whose answer is due at answerAt.
	view     *play.View
	answerAt time.Duration
	// pulseAt comes every tick. The bot then records its samples and looks at its
	// programs, and the tester sees how punctually it relays.
	pulseAt time.Duration
}

// A link is what a bot asks of its path.
type link interface {
	Open(now time.Duration, target *path.Target) error
	Target() *path.Target
}

func (g *game) NewParticipant(config driver.BotConfig, life participant.Life) driver.Bot {
	b := g.newBot(config, life)
	if g.run.Virtual {
		g.expect(b)
	}
	return b
}

func (g *game) newBot(config driver.BotConfig, life participant.Life) *bot {
	recorder := &roundTripCheck{Recorder: config.Recorder, watchdog: &life.Path.Watchdog, abort: g.run.Abort, bot: config.Number}
	return &bot{
		game: g, group: g.groupNamed(life.Group), config: config, life: life, link: life.Path,
		account: g.directory.Open(config.Number, recorder, life.Wake), inbox: inbox{wake: life.Wake},
		lifeState: newLifeState(config.Start, &life.Path.Watchdog), answerAt: driver.Never, pulseAt: config.Start,
		tracker: tracker{Tracker: play.NewTracker(config.Track)},
	}
}

func (b *bot) Status() driver.Status { return b.status }

func (b *bot) Deadline() time.Duration { return min(b.answerAt, b.pulseAt, b.endAt) }

func (b *bot) Receive(now time.Duration, _ []byte) {
	if b.endpoint != nil {
		b.noteHeard(now)
	}
}

func (b *bot) Leave(now time.Duration) {
	b.leaveAt = min(b.leaveAt, now)
	if b.client == nil {
		b.status.State = driver.Left
	}
}

func (b *bot) Advance(now time.Duration) {
	if b.client == nil {
		if err := b.begin(); err != nil {
			b.game.run.Abort(err)
			b.status = driver.Status{State: driver.Failed, Reason: "no socket"}
			return
		}
	}
	if now >= b.pulseAt {
		b.pulseAt = now + b.game.options.Schema.Tick()
		if w := b.client.watch; w != nil {
			w.pulse(now, b.link.Target())
		}
	}
	news := b.inbox.collect()
	b.account.Record()
	b.track(now, news)
	b.plan(now, news.view)
	b.connect(now, news)
	if news.joined || !b.game.protocol.linked() && !b.announces() {
		b.join(now)
	}
	b.saidLeft = b.saidLeft || news.left
	b.review(now)
}

// begin opens the endpoint, and has a client play.
func (b *bot) begin() error {
	g, address := b.game, ""
	b.watchdog.Unlinked = !g.protocol.linked()
	var table *redirect.Table
	if g.protocol.linked() {
		e, err := openEndpoint(b)
		if err != nil {
			return fmt.Errorf("cannot open a socket for bot %d: %w", b.config.Number, path.SocketError(err))
		}
		b.endpoint, address, table = e, e.address(), e.table
	} else if target := b.link.Target(); target != nil {
		address = target.Name()
	}
	b.server, _ = b.life.Process.(*server)
	b.life.Path.OnAddress = b.notePeer
	b.client = g.seat(b, address, table)
	if g.run.Virtual {
		b.life.Path.OnPassed = b.poke
	}
	return nil
}

// poke tells the program at one end of the link that something has come.
func (b *bot) poke(towards path.Direction) {
	if towards == path.Down {
		b.client.handle.poke()
	} else if b.server != nil {
		b.server.handle.poke()
	}
}

// notePeer lets a server's samples find the bot by each of its addresses.
func (b *bot) notePeer(peer netip.AddrPort) {
	b.game.directory.AddPeer(peer, b.config.Number)
	if b.server != nil {
		b.server.game.directory.AddPeer(peer, b.config.Number) // Its game may be another.
	}
}

// block is the first of the bots that share a process with this one.
func (b *bot) block() int {
	return b.group.blockOf(b.config.Number, b.life.First, b.game.run.BotsPerServer)
}

// announces reports whether the client says when the bot has joined.
func (b *bot) announces() bool { return b.group.holdsMany() || b.group.options.JoinedWhen != "" }

// connect leads the bot's link to the server that the client last named.
func (b *bot) connect(now time.Duration, n news) {
	if n.connect != "" && b.endpoint != nil && n.connect != b.endpoint.address() {
		b.wanted = n.connect
	}
	if n.found != nil {
		b.lookingUp = false
		b.lead(now, *n.found)
	}
	if b.wanted == "" || b.lookingUp {
		return
	}
	name := b.wanted
	if _, err := netip.ParseAddrPort(name); err == nil || b.game.run.Virtual {
		b.lead(now, b.game.find(name))
		return
	}
	b.lookingUp = true // A name server may be slow.
	b.game.realtime.running.Go(func() {
		found := b.game.find(name)
		b.inbox.post(func(n *news) { n.found = &found })
	})
}

func (g *game) find(name string) lookup {
	target, err := g.run.Find(g.realtime.ctx, name)
	return lookup{name, target, err}
}

func (b *bot) lead(now time.Duration, to lookup) {
	if to.name != b.wanted {
		return
	}
	b.wanted = ""
	switch {
	case to.err != nil || to.target == b.link.Target():
	case b.game.run.Virtual && to.target.Addr() != b.server.address:
		b.game.run.Abort(fmt.Errorf("bot %d named %s, which is not its own server and so answers in real time: use --clock real", b.config.Number, to.target))
	case !b.game.run.Virtual:
		b.server = nil
		to.err = b.link.Open(now, to.target)
	}
	switch {
	case errors.Is(to.err, path.ErrNotAllowed):
		b.game.notes.add("connect", fmt.Sprintf("bot %d named a server that the profile does not allow:", b.config.Number), to.name)
		b.fault = &fault{reason: driver.TargetNotAllowed, hint: "if the server is yours to load, add its host or range to allow_targets"}
	case to.err != nil:
		b.game.notes.add("lookup", fmt.Sprintf("bot %d named a server that cannot be reached:", b.config.Number), to.err.Error())
		b.fault = &fault{reason: "target not found"}
	}
}

func (b *bot) track(now time.Duration, n news) {
	for i := range n.tracks {
		b.tracker.take(&n.tracks[i])
	}
	if n.view != nil {
		b.tracker.View(now, n.view)
	}
}

// plan relays the behaviour's answer, and asks about the newest view.
func (b *bot) plan(now time.Duration, newest *play.View) {
	b.view = supersede(b.view, newest)
	if now >= b.answerAt {
		b.answerAt = now + planPoll
		if plan := b.config.Planner.Answer(now); plan != nil {
			b.answerAt = driver.Never
			b.relay(plan)
		}
	}
	if b.view != nil && b.answerAt == driver.Never {
		b.answerAt = now + play.PlanDelay
		b.view.Time, b.view.Start, b.view.Tick = now, b.answerAt, b.game.options.Schema.Tick()
		b.config.Planner.Ask(b.view)
		b.view = nil
	}
}

func (b *bot) relay(plan *play.Plan) {
	if b.stopAt != driver.Never {
		return
	}
	var number *int
	if b.group.holdsMany() {
		number = &b.config.Number
	}
	line, err := formatPlan(plan, &b.game.schema, number)
	if err != nil {
		b.game.notes.add("bad plan", "a behaviour's plan could not be passed on:", err.Error())
		return
	}
	b.client.tell(line)
}
