package cli

import (
	"bufio"
	"context"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/netem"
)

// readNetworks gives the network that each line of standard input names, until stop is called.
func (c *proxyCommand) readNetworks(ctx context.Context) (_ <-chan *netem.Network, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	networks := make(chan *netem.Network)
	var switching sync.WaitGroup
	switching.Go(func() {
		reader := bufio.NewReader(c.app.stdin)
		for {
			line, err := untilInterrupted(ctx, func() (string, error) { return reader.ReadString('\n') })
			c.switchNetwork(ctx, line, networks)
			if err != nil {
				return
			}
		}
	})
	return networks, func() {
		cancel()
		switching.Wait()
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
