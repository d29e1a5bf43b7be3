package cli

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/dashboard"
	"github.com/loadbot-project/loadbot/internal/host/live"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

const tokenVariable = "LOADBOT_LIVE_TOKEN"

// serveLive does what --live asks, for the run that will have these options. Without an
// error, end must follow, with the result once it has been saved, or with nil.
func (c *runCommand) serveLive(test *run.Test, options *run.Options) (end func(*result.Result), _ error) {
	if !c.given("live") {
		return func(*result.Result) {}, nil
	}
	address, err := live.Address(c.typed("live"))
	if err != nil {
		return nil, badInput(fmt.Errorf("--live: %w", err))
	}
	server, err := dashboard.New(test, options, os.Getenv(tokenVariable))
	if err != nil {
		return nil, badInput(fmt.Errorf("%s: %w", tokenVariable, err))
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--live: %w", transport.ListenError(address, err))
	}
	host, _, _ := net.SplitHostPort(address)
	// Even with --quiet, since nobody can open the page without it.
	fmt.Fprintln(c.stderr, "live at", server.Serve(listener, host))
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		c.warnf("--live speaks plain HTTP, so whoever can read this network's traffic can steer the run: on an open network, keep it on loopback and use ssh -L")
	}
	if err := test.CheckSteering(options.Shard); err != nil {
		c.notef("the page can only watch and stop: %v", err)
	}
	return func(r *result.Result) {
		savedAs := ""
		if c.out != "" {
			savedAs = shell.Absolute(filepath.Join(c.out, result.FileName))
		}
		server.Close(r, savedAs)
	}, nil
}
