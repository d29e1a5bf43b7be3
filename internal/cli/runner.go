package cli

import (
	"errors"

	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/profiles"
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
		options.PluginLog = a.stderr
	}
	return options
}

// runError gives the error of a run its exit code.
func runError(err error) error {
	if _, isUsers := errors.AsType[*run.SetupError](err); isUsers {
		return badInput(err)
	}
	return err
}
