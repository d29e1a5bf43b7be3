package cli

import (
	"bufio"
	"context"
	"io"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/netem"
)

// readNetworks gives the network that each line of standard input names, until stop is called.
func (c *proxyCommand) readNetworks(ctx context.Context) (_ <-chan *netem.Network, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	lines, networks := make(chan string), make(chan *netem.Network)
	go sendLines(ctx, c.app.stdin, lines) // which is not waited for, as a read cannot be called off
	var switching sync.WaitGroup
	switching.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case line := <-lines:
				c.switchNetwork(ctx, line, networks)
			}
		}
	})
	return networks, func() {
		cancel()
		switching.Wait()
	}
}

func sendLines(ctx context.Context, from io.Reader, lines chan<- string) {
	for reader := bufio.NewReader(from); ; {
		line, err := reader.ReadString('\n')
		select {
		case <-ctx.Done():
			return
		case lines <- line:
		}
		if err != nil {
			return
		}
	}
}

func (c *proxyCommand) switchNetwork(ctx context.Context, line string, networks chan<- *netem.Network) {
	spec := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	if spec == "" || spec[0] == '#' {
		return
	}
	n, _, err := c.load(spec)
	if err != nil {
		c.app.warnf("the network stays as it is: %v", err)
		return
	}
	select {
	case <-ctx.Done():
	case networks <- n.Model:
		c.app.tellScript("switched to " + units.Printable(n.String()))
		c.explainNetwork(n)
	}
}
