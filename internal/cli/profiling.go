package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/host/live"
	"github.com/loadbot-project/loadbot/internal/host/profiling"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

// profilingFlags gives cmd the flags with which it profiles its own process.
func profilingFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	for _, r := range profiling.Recordings {
		flags.String(r.Flag, "", "write "+r.Description+" to `FILE`")
	}
	flags.String("trace-slow", "", "save an execution trace around the slowest ticks that take this `TIME` or longer")
	flags.String("pprof", "", "serve Go's profiles at `HOST:PORT`; loopback unless a host is given")
	flags.String("metrics", "", "serve Prometheus metrics at `HOST:PORT`; loopback unless a host is given")
}

// startProfiling does what the flags ask, for a process that is about to play or serve
// the game. Its errors have their exit codes. Without one, stopProfiling must follow.
func (a *app) startProfiling(p *profiles.Profile, hosts bool) (*profiling.Session, error) {
	session := &profiling.Session{}
	err := a.startRecordings(session)
	if err == nil {
		err = a.traceSlowTicks(session, p, hosts)
	}
	if err == nil {
		err = a.serveProfiles(session)
	}
	if err != nil {
		_ = session.Close() // No tick has run, so there is no trace to lose.
		return nil, err
	}
	given := slices.DeleteFunc([]string{"cpuprofile", "memprofile", "trace", "trace-slow", "pprof"}, func(name string) bool { return !a.given(name) })
	if len(given) > 0 && !hosts {
		a.warnf("profiling (--%s) covers only the tester, since the server is another process; profile the server there, as in \"loadbot serve --%s\"",
			strings.Join(given, ", --"), given[0])
	}
	return session, nil
}

func (a *app) startRecordings(session *profiling.Session) error {
	for _, r := range profiling.Recordings {
		if !a.given(r.Flag) {
			continue
		}
		name := a.typed(r.Flag)
		// Taking the flag for a switch must not cost the user the profile that follows it.
		isProfile := slices.Contains([]string{".yaml", ".yml", ".json", ".toml"}, strings.ToLower(filepath.Ext(name)))
		if name == "" || strings.HasPrefix(name, "-") || isProfile {
			return a.refuseFlag(r.Flag, fmt.Errorf("the flag takes the name of a file to write, as in --%s out.%s", r.Flag, r.Tool))
		}
		if err := session.Record(r, name); err != nil {
			return a.refuseFlag(r.Flag, err)
		}
	}
	return nil
}

func (a *app) traceSlowTicks(session *profiling.Session, p *profiles.Profile, hosts bool) error {
	if !a.given("trace-slow") {
		return nil
	}
	limit, err := units.ParseDuration(a.typed("trace-slow"), p.Server.Tick)
	switch {
	case err != nil:
	case p.Clock == profiles.Virtual:
		err = errors.New("ticks are not timed on the virtual clock: use --clock real")
	case hosts:
		err = session.TraceSlowTicks(limit, cmp.Or(a.out, "."))
	}
	return a.refuseFlag("trace-slow", err)
}

// refuseFlag lays err, unless it is nil, on a flag.
func (a *app) refuseFlag(name string, err error) error {
	if err == nil {
		return nil
	}
	return badInput(fmt.Errorf("%s: %w", asTyped(name, a.typed(name)), err))
}

func (a *app) serveProfiles(session *profiling.Session) (err error) {
	addresses := map[string]string{}
	for _, flag := range []string{"metrics", "pprof"} {
		if a.given(flag) {
			if addresses[flag], err = live.Address(a.typed(flag)); err != nil {
				return badInput(fmt.Errorf("--%s: %w", flag, err))
			}
		}
	}
	metrics, pprof, err := session.Serve(addresses["metrics"], addresses["pprof"])
	if metrics != nil {
		a.notef("metrics at %s", metrics.URL(live.MetricsPath))
	}
	if pprof != nil {
		a.notef("pprof at %s", pprof.URL(live.PprofPath))
		if !pprof.OnLoopback() {
			a.warnf("--pprof has no password: whoever can reach it can read the command line and slow this process")
		}
	}
	return err
}

// stopProfiling saves the session's files and ends it. It comes after the result is
// made, which waits for the traces of slow ticks, and before it is rendered.
func (a *app) stopProfiling(session *profiling.Session) error {
	return a.uninterrupted(func() error {
		var errs []error
		for _, file := range session.Files {
			if err := file.Save(); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", asTyped(file.Flag, file.Name), err))
			} else {
				a.notef("saved %s: open it with \"go tool %s\"", units.Printable(file.Name), file.Tool)
			}
		}
		return errors.Join(append(errs, session.Close())...)
	})
}
