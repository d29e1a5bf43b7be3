package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/host/live"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

// profilingFlags holds the flags with which a command profiles its own process.
type profilingFlags struct {
	app *app
	cmd *cobra.Command
}

// profilingFlags gives cmd the flags.
func (a *app) profilingFlags(cmd *cobra.Command) profilingFlags {
	flags := cmd.Flags()
	for _, r := range recordings {
		flags.String(r.flag, "", r.usage)
	}
	flags.String("trace-slow", "", "save an execution trace around the slowest ticks that take this `TIME` or longer")
	flags.String("pprof", "", "serve Go's profiles at `HOST:PORT`; loopback unless a host is given")
	flags.String("metrics", "", "serve Prometheus metrics at `HOST:PORT`; loopback unless a host is given")
	return profilingFlags{a, cmd}
}

// value returns what was typed for a flag, and whether it was given.
func (f profilingFlags) value(name string) (text string, given bool) {
	flag := f.cmd.Flags().Lookup(name)
	return flag.Value.String(), flag.Changed
}

// given lists those of the named flags that were given.
func (f profilingFlags) given(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !f.cmd.Flags().Changed(name) })
}

// fault lays err on a flag.
func (f profilingFlags) fault(name string, err error) error {
	text, _ := f.value(name)
	return fmt.Errorf("%s: %w", asTyped(name, text), err)
}

// A profiling is all that the flags have set going.
type profiling struct {
	profiler *probe.Profiler
	// metrics is nil without --metrics.
	metrics *live.Metrics

	app     *app
	servers []*live.Server
	flight  *probe.FlightRecorder
	files   []*recordingFile
}

// start does what the flags ask, for a process that is about to play or serve
// the game. Its errors have their exit codes. Without one, stop must follow.
func (f profilingFlags) start(p *profiles.Profile, hosts bool) (_ *profiling, err error) {
	session := &profiling{app: f.app}
	defer func() {
		if err != nil {
			session.abandon()
		}
	}()
	if err := f.openFiles(session); err != nil {
		return nil, badInput(err)
	}
	if err := f.traceSlowTicks(session, p, hosts); err != nil {
		return nil, badInput(f.fault("trace-slow", err))
	}
	if err := f.listen(session); err != nil {
		return nil, err
	}
	for _, file := range session.files {
		if err := file.begin(); err != nil {
			return nil, f.fault(file.flag, err)
		}
	}
	if given := f.given("cpuprofile", "memprofile", "trace", "trace-slow", "pprof"); len(given) > 0 && !hosts {
		f.app.warnf("profiling (--%s) covers only the tester, since the server is another process; profile the server there, as in \"loadbot serve --%s\"",
			strings.Join(given, ", --"), given[0])
	}
	// Labels cost a little in every tick, and only CPU and goroutine profiles show them.
	session.profiler = probe.New(len(f.given("cpuprofile", "pprof")) > 0, session.flight)
	return session, nil
}

func (f profilingFlags) openFiles(session *profiling) error {
	for _, r := range recordings {
		if path, given := f.value(r.flag); given {
			file, err := r.open(path, session.files)
			if err != nil {
				return f.fault(r.flag, err)
			}
			session.files = append(session.files, file)
		}
	}
	return nil
}

func (f profilingFlags) traceSlowTicks(session *profiling, p *profiles.Profile, hosts bool) error {
	text, given := f.value("trace-slow")
	if !given {
		return nil
	}
	limit, err := units.ParseDuration(text, p.Server.Tick)
	switch {
	case err != nil:
		return err
	case p.Clock == profiles.Virtual:
		return errors.New("ticks are not timed on the virtual clock: use --clock real")
	case !hosts:
		return nil
	}
	dir := cmp.Or(f.app.out, ".")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	session.flight, err = probe.StartFlightRecorder(limit, dir)
	return err
}

// listen serves --metrics and --pprof, from one port if both name the same.
func (f profilingFlags) listen(session *profiling) error {
	addresses := map[string]string{}
	for _, flag := range f.given("metrics", "pprof") {
		text, _ := f.value(flag)
		address, err := live.Address(text)
		if err != nil {
			return badInput(fmt.Errorf("--%s: %w", flag, err))
		}
		addresses[flag] = address
	}
	if addresses["metrics"] != "" {
		session.metrics = live.NewMetrics()
	}
	servers := map[string]*live.Server{}
	for _, flag := range f.given("metrics", "pprof") {
		address := addresses[flag]
		if servers[address] == nil {
			pages := live.Pages{Pprof: address == addresses["pprof"]}
			if address == addresses["metrics"] {
				pages.Metrics = session.metrics
			}
			server, err := live.Listen(address, pages)
			if err != nil {
				return fmt.Errorf("--%s: %w", flag, err)
			}
			servers[address], session.servers = server, append(session.servers, server)
		}
		f.announce(flag, servers[address])
	}
	return nil
}

func (f profilingFlags) announce(flag string, server *live.Server) {
	if flag == "metrics" {
		f.app.notef("metrics at %s", server.URL(live.MetricsPath))
		return
	}
	f.app.notef("pprof at %s", server.URL(live.PprofPath))
	if !server.OnLoopback() {
		f.app.warnf("--pprof has no password: whoever can reach it can read the command line and slow this process")
	}
}

// stop ends the profiling and saves its files. It comes after the result is
// made, which waits for the traces of slow ticks, and before it is rendered.
func (p *profiling) stop() error {
	return p.app.uninterrupted(func() error {
		var errs []error
		for _, file := range p.files {
			if err := file.save(); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", asTyped(file.flag, file.typed), err))
			} else {
				p.app.notef("saved %s: open it with \"go tool %s\"", units.Printable(file.typed), file.tool)
			}
		}
		return errors.Join(append(errs, p.release())...)
	})
}

// abandon undoes a start that failed, and leaves earlier files as they were.
func (p *profiling) abandon() {
	for _, file := range p.files {
		file.discard()
	}
	_ = p.release() // No tick has run, so there is no trace to lose.
}

func (p *profiling) release() error {
	for _, server := range p.servers {
		server.Close()
	}
	if p.flight == nil {
		return nil
	}
	return p.flight.Stop()
}
