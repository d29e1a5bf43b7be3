package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
)

// prepareTest checks a profile against its driver, behaviours and metrics.
func (a *app) prepareTest(p *profiles.Profile) (*run.Test, error) {
	test, err := run.Prepare(p, a.drivers)
	return test, badInput(err)
}

// runOptions returns what every command's runs have in common.
func (a *app) runOptions() run.Options {
	options := run.Options{Version: readBuild().Version}
	if a.verbose {
		options.PluginLog, options.Logs = a.stderr, &run.Logs{Show: a.stderr}
	}
	return options
}

// play runs a test, and shows its progress meanwhile.
func (a *app) play(ctx context.Context, runTest func(context.Context, run.Options) (*result.Result, error), options run.Options) (*result.Result, error) {
	_, stop := a.follow(&options)
	defer stop()
	return runTest(ctx, options)
}

// follow shows the progress and the warnings of a run with these options, until stop is called.
func (a *app) follow(options *run.Options) (progress *report.Live, stop func()) {
	progress, stop = a.progress()
	options.Progress = progress.Update
	options.Warn = func(warning string) { a.warnf("%s", warning) }
	return progress, stop
}

// runError gives the error of a run its exit code.
func runError(err error) error {
	if _, isUsers := errors.AsType[*run.SetupError](err); isUsers {
		return badInput(err)
	}
	return err
}

// trials loads the profile of a command that runs it many times. That is on
// the virtual clock where it can be, unless the user has chosen one.
func (f *profileFlags) trials(args []string) (*profiles.Profile, *trial.Runner, error) {
	// A fault that all trials share should not be laid on the first.
	test, err := f.prepare(args)
	if err != nil {
		return nil, nil, err
	}
	p := test.Profile()
	setsClock := func(setting string) bool { return strings.HasPrefix(units.Fold(setting), "clock=") }
	if !f.app.given("clock") && !slices.ContainsFunc(f.settings, setsClock) {
		p = trial.PreferVirtual(p, f.app.drivers)
	}
	runner := trial.Over(p, f.app.drivers, f.app.runOptions())
	runner.Retrying = func(t trial.Trial, reason string) { f.app.notef("running once more with %s, since %s", t, reason) }
	return p, runner, nil
}

// announceRuns says how long runs on the real clock will take, before they start.
func (a *app) announceRuns(runner *trial.Runner, runs int, playing time.Duration) {
	if runner.Real {
		a.notef("%s runs, one at a time on the real clock, will take about %s", units.Number(float64(runs)), units.FormatDuration(playing.Round(time.Second)))
	}
}
