package exec

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// A decoy waits at an endpoint's port, until the client first sends, for one that speaks the other protocol.
type decoy struct {
	stop  func()
	tried atomic.Bool
}

func (p protocol) other() string {
	if p.streams {
		return "udp"
	}
	return "tcp"
}

func (d *decoy) start(b *bot) {
	ctx, cancel := context.WithCancel(b.game.realtime.ctx) // which ends with a run that is cut short
	context.AfterFunc(ctx, transport.Decoy(b.game.protocol.other(), b.endpoint.address(), func() { d.tried.Store(true) }))
	d.stop = cancel
}

// explainProtocol puts the likely cause in place of a fault, if the client tried only the protocol that its link does not carry.
func (b *bot) explainProtocol(f *fault) *fault {
	if b.sends > 0 || !b.decoy.tried.Load() {
		return f
	}
	p := b.game.protocol
	return &fault{
		"client tried " + strings.ToUpper(p.other()),
		fmt.Sprintf("its link carries %s: set options.protocol to %s", strings.ToUpper(p.name), p.other()), f.ofClient,
	}
}
