package exec

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"sync"

	"github.com/loadbot-project/loadbot/bots/exec/internal/redirect"
	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// inputLinesPerBot may wait behind a full pipe; later ones are dropped.
const inputLinesPerBot = 6

// addedBots is how many bots a client has room to be told of at least, since a small group may be steered up.
const addedBots = 1024

// A client is a process that plays one bot, and ends with it, or that holds a
// block of bots, and is told when each starts and stops.
type client struct {
	process
	group *group
	// first numbers the bot that it was started for.
	first  int
	linked linkedPorts
	watch  *socketWatch // nil unless its sockets are watched
	// These two are nil on the real clock. lives has the newest of each bot of its block.
	gateway *gateway
	lives   map[int]*bot

	mu      sync.Mutex
	members map[int]*member
}

// A member is a bot's latest life in a client.
type member struct {
	account *participant.Account
	inbox   *inbox
	// stopped is set once the client has been told to end the life, and gone once the life is over.
	stopped, gone bool
	// owesLeft says that the client has yet to confirm the end of this life or an earlier one.
	owesLeft bool
}

// seat has a bot played by the process of its block, which is started if need be.
// The address is where it must send, and is empty if there is nowhere. The table may be nil.
func (g *game) seat(b *bot, address string, table *redirect.Table) *client {
	number, block := b.config.Number, b.block()
	g.mu.Lock()
	c := g.clients[block]
	isNew := !c.takesMore()
	if isNew {
		c = g.newClient(b, block)
		g.clients[block], c.routes = c, table
		if reach := g.reaches[b.group]; g.protocol.linked() && reach.watched.offer(c) {
			c.watch = &socketWatch{client: c, reach: reach, table: table}
		}
	}
	c.linked.addBoth(address)
	c.admit(number, &member{account: b.account, inbox: &b.inbox})
	if isNew {
		c.start(g.runnerFor(b.server), c.values(b, address))
	}
	g.mu.Unlock()

	if c.group.holdsMany() {
		c.tell(fmt.Appendf(nil, `{"start": %d, "address": %q, "seed": %s%s}`+"\n", number, address, shortSeed(b.config.Seed), loginJSON(&b.config)))
	}
	return c
}

// takesMore reports whether a client, which may be nil, can play another bot.
func (c *client) takesMore() bool {
	return c != nil && c.group.holdsMany() && !c.dismissed.Load() && c.exitStatus.Load() == nil
}

func (g *game) newClient(first *bot, block int) *client {
	gr, server := first.group, -1
	if first.server != nil {
		server = first.server.number
	}
	c := &client{group: gr, first: first.config.Number, members: map[int]*member{}, gateway: first.gateway, lives: g.lives[block]}
	c.game, c.program, c.listener, c.onFinish = g, gr.client, c, c.wakeAll
	c.speaker, c.transcript.awaited, c.wantsViews = fmt.Sprint("bot ", block), gr.options.JoinedWhen, gr.options.Plans
	c.name, c.server = fmt.Sprint("bot-", block), server
	c.unowned = g.run.Recorder(gr.name, server)
	if gr.holdsMany() {
		c.speaker = fmt.Sprint("the client of the bots from ", block)
	}
	if gr.holdsMany() || gr.options.Plans {
		c.inputLines = inputLinesPerBot * min(gr.options.BotsPerProcess, max(gr.end-gr.first, addedBots))
	}
	return c
}

func (c *client) values(first *bot, address string) values {
	given := values{
		botNumber: strconv.Itoa(first.config.Number), seed: shortSeed(first.config.Seed),
		botsPerProcess: strconv.Itoa(c.group.options.BotsPerProcess),
	}
	if !c.group.holdsMany() {
		given.setAddress(address)
		given.setTarget(address)
		if to := first.link.Target(); to != nil && c.routes != nil {
			given.setTarget(to.Name())
		}
		given.setLogin(&first.config, c.program)
	}
	return given
}

func (c *client) admit(number int, m *member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m.owesLeft = c.members[number] != nil && c.members[number].owesLeft
	c.members[number] = m
}

func (c *client) tell(line []byte) {
	if !c.handle.tell(line) {
		c.game.notes.add("unread input", c.speaker+" does not read the lines on its standard input.")
	}
}

// stopBot tells the client to end a bot's life, unless it has been told.
func (c *client) stopBot(number int) {
	c.mu.Lock()
	m := c.members[number]
	told := m.stopped
	m.stopped, m.owesLeft = true, m.owesLeft || !told
	c.mu.Unlock()
	switch {
	case told:
	case c.group.holdsMany():
		c.tell(fmt.Appendf(nil, `{"stop": %d}`+"\n", number))
	default:
		c.stop()
	}
}

// release lets go of a bot whose life is over. A client that has failed its last
// bot is ended, so that the next to come get a new one.
func (c *client) release(number int, blamed bool) {
	c.stopBot(number)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members[number].gone = true
	if !blamed {
		return
	}
	for _, m := range c.members {
		if !m.gone {
			return
		}
	}
	c.stop()
}

func (c *client) wakeAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.members {
		m.inbox.wake()
	}
}

// memberNamed finds the bot that a line is about, or nil. A client with one bot need not say.
func (c *client) memberNamed(name string) *member {
	if !c.group.holdsMany() {
		return c.members[c.first]
	}
	if number, ok := parseBot(name); ok {
		return c.members[number]
	}
	return nil
}

func (c *client) awaited() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members[c.first].inbox.post(func(n *news) { n.joined = true })
}

func (c *client) samples(b batch) bool {
	c.mu.Lock()
	m := c.memberNamed(b.owner.bot)
	stopped := m != nil && m.stopped
	c.mu.Unlock()
	switch {
	case m == nil:
		c.file(b, nil)
	case !stopped:
		c.file(b, m.account)
	}
	return !stopped
}

func (c *client) message(r record) *rejection {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case r.View != nil:
		return c.takeView(r)
	case r.Track.Position != nil:
		return c.takeTrack(r)
	case r.Connect != "":
		if _, _, err := net.SplitHostPort(string(r.Connect)); err != nil {
			return &rejection{causeBadValue, `"connect" takes HOST:PORT`}
		}
		if problem := c.post(string(cmp.Or(r.Bot, r.Joined)), func(n *news) { n.connect = string(r.Connect) }); problem != nil {
			return problem
		}
	}
	switch {
	case !c.group.holdsMany():
		// Such a client need not know these lines, so a "left" alone may be its logger's.
		if own := word(strconv.Itoa(c.first)); r.Left == own && r.Bot == own {
			return c.post(string(own), func(n *news) { n.left = true })
		}
	case r.Joined != "":
		if m := c.memberNamed(string(r.Joined)); m != nil && !m.stopped {
			m.owesLeft = false
		}
		return c.post(string(r.Joined), func(n *news) { n.joined = true })
	case r.Left != "":
		return c.takeLeft(string(r.Left))
	}
	return nil
}

func (c *client) takeView(r record) *rejection {
	view, bot, err := declare.ParseView(r.View, &c.game.schema)
	if err != nil {
		return &rejection{causeBadView, err.Error()}
	}
	for i := range view.Events {
		view.Events[i].Time = c.runner.now()
	}
	return c.post(cmp.Or(string(r.Bot), bot), func(n *news) { n.view = supersede(n.view, view) })
}

func (c *client) takeTrack(r record) *rejection {
	r.Track.at = c.runner.now()
	return c.post(string(r.Bot), func(n *news) {
		if len(n.tracks) < maxTracks {
			n.tracks = append(n.tracks, r.Track)
		}
	})
}

func (c *client) takeLeft(bot string) *rejection {
	if m := c.memberNamed(bot); m != nil {
		ofEarlierLife := m.owesLeft && !m.stopped
		m.owesLeft = false
		if ofEarlierLife {
			return nil
		}
		m.stopped = true
	}
	return c.post(bot, func(n *news) { n.left = true })
}

// post passes news to the bot that a line names. c.mu must be held.
func (c *client) post(bot string, write func(*news)) *rejection {
	m := c.memberNamed(bot)
	if m == nil {
		return &rejection{causeBadValue, `it must give the number of a bot that this process was told to start, as "bot": 7 or "joined": 7`}
	}
	if !m.gone {
		m.inbox.post(write)
	}
	return nil
}
