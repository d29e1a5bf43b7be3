package exec

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/inbox"
)

const (
	maxDatagram = 64 << 10
	readBuffer  = 1 << 20
	// linger is how long a socket is read after its client has exited, for the goodbye.
	linger = 50 * time.Millisecond
	// maxUnreadPlans wait behind a full pipe; later ones are dropped.
	maxUnreadPlans = 4
)

// A client is one bot's process and socket. All that may block happens on its
// own goroutines, so that the bot never does.
type client struct {
	game    *game
	output  transcript
	mailbox mailbox
	sent    inbox.Inbox[struct{}]
	plans   chan []byte
	// route is nil until the process has sent a datagram.
	route atomic.Pointer[route]
	// stop asks the process to end, and later kills it.
	stop context.CancelFunc
}

// A route leads to the address that the process last sent from.
type route struct {
	socket *net.UDPConn
	to     netip.AddrPort
}

func (g *game) startClient(config driver.BotConfig) *client {
	g.anyClient.Store(true)
	c := &client{game: g, plans: make(chan []byte, maxUnreadPlans)}
	c.mailbox.wake, c.sent.Limit = config.Wake, readBuffer
	c.output.game, c.output.speaker = g, fmt.Sprintf("bot %d", config.Number)
	c.output.awaited = g.options.JoinedWhen
	c.output.onAwaited = func() { c.mailbox.post(func(m *mail) { m.announced = true }) }
	c.output.onSample = func(s sample) { c.mailbox.post(func(m *mail) { m.addSample(s) }) }
	if g.options.Plans {
		c.output.onView = c.postView
	}

	ctx, stop := context.WithCancel(g.ctx)
	c.stop, c.output.dismissed = stop, ctx
	g.running.Go(func() {
		defer stop()
		how, err := c.run(ctx, config)
		if err != nil {
			fmt.Fprintln(&c.output.other, err)
			how = "could not be started"
		}
		c.mailbox.post(func(m *mail) { m.ending = how })
	})
	return c
}

func (c *client) postView(view *play.View) {
	for i := range view.Events {
		view.Events[i].Time = c.game.now()
	}
	c.mailbox.post(func(m *mail) { m.view = supersede(m.view, view) })
}

// run looks after the process until it exits or ctx ends, and tells how it ended.
func (c *client) run(ctx context.Context, config driver.BotConfig) (string, error) {
	socket, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(anyLoopback)))
	if err != nil {
		return "", err
	}
	defer socket.Close()
	_ = socket.SetReadBuffer(readBuffer) // the default will do

	given := addressValues(socket.LocalAddr().(*net.UDPAddr).AddrPort())
	given[number] = strconv.Itoa(config.Number)
	// 31 bits fit the int that most engines seed their generators with.
	given[seed] = strconv.FormatUint(config.Seed>>33^config.Seed&(1<<31-1), 10)
	cmd := c.game.client.command(given)
	c.output.attach(cmd)
	var stdin io.Writer
	if c.game.options.Plans {
		if stdin, err = cmd.StdinPipe(); err != nil {
			return "", err
		}
	}
	process, err := child.Start(cmd)
	if err != nil {
		return "", err
	}

	var helpers sync.WaitGroup
	helpers.Go(func() { c.listen(socket) })
	if stdin != nil {
		helpers.Go(func() { c.feed(stdin, process.Done()) })
	}
	select {
	case <-process.Done():
	case <-ctx.Done():
		process.Stop(c.game.options.StopTimeout)
	}
	c.output.finish()
	if err := socket.SetReadDeadline(time.Now().Add(linger)); err != nil {
		socket.Close()
	}
	helpers.Wait()
	return "exited (" + ending(process) + ")", nil
}

// listen posts what the process sends, until the socket's deadline.
func (c *client) listen(socket *net.UDPConn) {
	buffer := make([]byte, maxDatagram)
	for {
		size, from, err := socket.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		if known := c.route.Load(); known == nil || known.to != from {
			c.route.Store(&route{socket, from})
		}
		if c.sent.Put(struct{}{}, 0, from, buffer[:size]) {
			c.mailbox.wake()
		} else {
			c.mailbox.post(func(m *mail) { m.lostDatagrams++ })
		}
	}
}

func (c *client) feed(stdin io.Writer, exited <-chan struct{}) {
	for {
		select {
		case plan := <-c.plans:
			_, _ = stdin.Write(plan) // a client need not read
		case <-exited:
			return
		}
	}
}

// deliver passes a datagram from the server on to the process.
func (c *client) deliver(datagram []byte) {
	if r := c.route.Load(); r != nil {
		_, _ = r.socket.WriteToUDPAddrPort(datagram, r.to) // fails only once the process is gone
	}
}

// tell gives the process a plan, and reports whether there was room.
func (c *client) tell(plan []byte) bool {
	select {
	case c.plans <- plan:
		return true
	default:
		return false
	}
}
