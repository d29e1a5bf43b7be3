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

// profilingFlags holds the flags with which a command profiles its own process.
type profilingFlags struct {
	app *app
	cmd *cobra.Command
}

// profilingFlags gives cmd the flags.
func (a *app) profilingFlags(cmd *cobra.Command) profilingFlags {
	flags := cmd.Flags()
	for _, r := range profiling.Recordings {
		flags.String(r.Flag, "", "write "+r.Description+" to `FILE`")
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

// start does what the flags ask, for a process that is about to play or serve
// the game. Its errors have their exit codes. Without one, stop must follow.
func (f profilingFlags) start(p *profiles.Profile, hosts bool) (*profiling.Session, error) {
	session := &profiling.Session{}
	err := f.record(session)
	if err == nil {
		err = f.traceSlowTicks(session, p, hosts)
	}
	if err == nil {
		err = f.listen(session)
	}
	if err != nil {
		_ = session.Close() // No tick has run, so there is no trace to lose.
		return nil, err
	}
	given := slices.DeleteFunc([]string{"cpuprofile", "memprofile", "trace", "trace-slow", "pprof"}, func(name string) bool { return !f.cmd.Flags().Changed(name) })
	if len(given) > 0 && !hosts {
		f.app.warnf("profiling (--%s) covers only the tester, since the server is another process; profile the server there, as in \"loadbot serve --%s\"",
			strings.Join(given, ", --"), given[0])
	}
	return session, nil
}

func (f profilingFlags) record(session *profiling.Session) error {
	for _, r := range profiling.Recordings {
		name, given := f.value(r.Flag)
		if !given {
			continue
		}
		// Taking the flag for a switch must not cost the user the profile that follows it.
		isProfile := slices.Contains([]string{".yaml", ".yml", ".json", ".toml"}, strings.ToLower(filepath.Ext(name)))
		if name == "" || strings.HasPrefix(name, "-") || isProfile {
			return f.refuse(r.Flag, fmt.Errorf("the flag takes the name of a file to write, as in --%s out.%s", r.Flag, r.Tool))
		}
		if err := session.Record(r, name); err != nil {
			return f.refuse(r.Flag, err)
		}
	}
	return nil
}

func (f profilingFlags) traceSlowTicks(session *profiling.Session, p *profiles.Profile, hosts bool) error {
	text, given := f.value("trace-slow")
	if !given {
		return nil
	}
	limit, err := units.ParseDuration(text, p.Server.Tick)
	switch {
	case err != nil:
	case p.Clock == profiles.Virtual:
		err = errors.New("ticks are not timed on the virtual clock: use --clock real")
	case hosts:
		err = session.TraceSlowTicks(limit, cmp.Or(f.app.out, "."))
	}
	return f.refuse("trace-slow", err)
}

// refuse lays err, unless it is nil, on a flag.
func (f profilingFlags) refuse(name string, err error) error {
	if err == nil {
		return nil
	}
	text, _ := f.value(name)
	return badInput(fmt.Errorf("%s: %w", asTyped(name, text), err))
}

func (f profilingFlags) listen(session *profiling.Session) (err error) {
	addresses := map[string]string{}
	for _, flag := range []string{"metrics", "pprof"} {
		if text, given := f.value(flag); given {
			if addresses[flag], err = live.Address(text); err != nil {
				return badInput(fmt.Errorf("--%s: %w", flag, err))
			}
		}
	}
	metrics, pprof, err := session.Serve(addresses["metrics"], addresses["pprof"])
	if metrics != nil {
		f.app.notef("metrics at %s", metrics.URL(live.MetricsPath))
	}
	if pprof != nil {
		f.app.notef("pprof at %s", pprof.URL(live.PprofPath))
		if !pprof.OnLoopback() {
			f.app.warnf("--pprof has no password: whoever can reach it can read the command line and slow this process")
		}
	}
	return err
}

// stop saves the session's files and ends it. It comes after the result is
// made, which waits for the traces of slow ticks, and before it is rendered.
func (f profilingFlags) stop(session *profiling.Session) error {
	return f.app.uninterrupted(func() error {
		var errs []error
		for _, file := range session.Files {
			if err := file.Save(); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", asTyped(file.Flag, file.Name), err))
			} else {
				f.app.notef("saved %s: open it with \"go tool %s\"", units.Printable(file.Name), file.Tool)
			}
		}
		return errors.Join(append(errs, session.Close())...)
	})
}
