package exec

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"runtime"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	canSeePorts = runtime.GOOS == "linux"
	portPoll    = 20 * time.Millisecond
	anyLoopback = "127.0.0.1:0"
)

// launchServer starts the game's server, waits until it is ready and returns
// its address.
func (g *game) launchServer(ctx context.Context, config driver.LaunchConfig) (string, error) {
	at, err := serverAddress(config.Targets)
	if err != nil {
		return "", fmt.Errorf("options.server: %w", err)
	}
	announced := make(chan struct{})
	output := &transcript{
		game: g, speaker: "the server", dismissed: g.ctx,
		awaited: g.options.ReadyWhen, onAwaited: sync.OnceFunc(func() { close(announced) }),
		onSample: func(s sample) { s.record(config.Recorder) },
	}
	cmd := g.server.command(addressValues(at))
	output.attach(cmd)
	process, err := child.Start(cmd)
	if err != nil {
		return "", fmt.Errorf("options.server: %w", err)
	}
	if err := g.awaitServer(ctx, process, at.Port(), announced); err != nil {
		process.Kill()
		output.finish()
		return "", fmt.Errorf("options.server: %w%s", err, indented(output.other.Lines(lastLines)))
	}

	g.serverExited = process.Done()
	g.running.Go(func() {
		select {
		case <-process.Done():
			output.finish()
			output.report(fmt.Sprintf("exited during the run (%s)", ending(process)))
		case <-g.ctx.Done():
			process.Stop(g.options.StopTimeout)
			output.finish()
		}
	})
	return at.String(), nil
}

// serverAddress is the profile's target or else a loopback port, if it is free.
func serverAddress(targets []string) (netip.AddrPort, error) {
	wanted := anyLoopback
	switch {
	case len(targets) > 1:
		return netip.AddrPort{}, fmt.Errorf("it starts one server, but there are %d targets: give its address alone, or no target", len(targets))
	case len(targets) == 1:
		wanted = targets[0]
	}
	socket, err := net.ListenPacket("udp", wanted)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("the target is where it will listen, so it must be a free port of this machine: %w", err)
	}
	defer socket.Close()
	return netip.ParseAddrPort(socket.LocalAddr().String())
}

func (g *game) awaitServer(ctx context.Context, process *child.Process, port uint16, announced <-chan struct{}) error {
	timeout := time.After(g.options.ReadyTimeout)
	missing := fmt.Sprintf("print %s (is its output flushed?)", units.Quote(g.options.ReadyWhen))
	var poll <-chan time.Time
	if g.options.ReadyWhen == "" {
		poll = time.Tick(portPoll)
		missing = fmt.Sprintf("open UDP port %d (pass it {port}, or give its own address as the target)", port)
	}
	for {
		select {
		case <-announced:
			return nil
		case <-poll:
			if isOpen(port) {
				return nil
			}
		case <-process.Done():
			return fmt.Errorf("the server exited before it was ready (%s)", ending(process))
		case <-timeout:
			return errors.New("the server did not " + missing + " within the options.ready_timeout of " + units.FormatDuration(g.options.ReadyTimeout))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// isOpen asks Linux whether a UDP port is bound. Binding it to find out could
// take it from the server, and a probe could be mistaken for a player.
func isOpen(port uint16) bool {
	entry := regexp.MustCompile(fmt.Sprintf(`(?m)^ *\d+: [0-9A-F]+:%04X `, port))
	for _, table := range []string{"/proc/net/udp", "/proc/net/udp6"} {
		if sockets, err := os.ReadFile(table); err == nil && entry.Match(sockets) {
			return true
		}
	}
	return false
}
