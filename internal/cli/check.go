package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/run"
)

func newCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [PROFILE]",
		Short: "Validate a profile and print it in full, sending nothing",
		Long: `Check finds every mistake for which "run" would refuse a profile. It then prints
the profile with its defaults, variables and flags applied, which you can save
and run. It starts nothing without --repeatable, and sends nothing without --setup.

With --log it shows instead what each of options.patterns takes from a saved log.`,
		Example: `  loadbot check loadbot.yaml
  loadbot check storm --bots 24 > my-storm.yaml
  loadbot check loadbot.yaml --log client.log`,
	}
	flags := a.profileFlags(cmd)
	cmd.Flags().IntVar(&flags.shards, "shards", 1, "allow as many bots as `N` processes can run")
	trySetup := cmd.Flags().Bool("setup", false, "make the setup's requests for one bot, and show them with secrets masked")
	log := cmd.Flags().String("log", "", "try the profile's patterns on a client's saved log, `FILE`")
	repeatable := cmd.Flags().Bool("repeatable", false, "run it twice on the virtual clock, and tell whether it repeats, or where it first differs")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		test, err := flags.prepare(args)
		if err != nil {
			return err
		}
		if err := test.CheckMachine(); err != nil {
			return badInput(err)
		}
		if *trySetup {
			return a.trySetup(cmd.Context(), test)
		}
		if *repeatable {
			return a.checkRepeatable(cmd.Context(), test.Profile())
		}
		if a.given("log") {
			return a.checkLog(test, *log)
		}
		text, err := test.Profile().YAML()
		if err != nil {
			return err
		}
		return a.print(test.Profile(), string(text))
	}
	return cmd
}

// trySetup prints the requests and replies as they come, or as JSON at the end.
func (a *app) trySetup(ctx context.Context, test *run.Test) error {
	if len(test.Profile().Setup) == 0 {
		return badInput(errors.New("--setup: the profile has no setup: add its steps, or leave the flag out"))
	}
	var trial struct {
		Lines   []string `json:"lines"`
		Failure string   `json:"failure,omitempty"`
	}
	err := test.TrySetup(ctx, func(line string) {
		trial.Lines = append(trial.Lines, line)
		if !a.json {
			fmt.Fprintln(a.stdout, line)
		}
	})
	if err != nil {
		trial.Failure = err.Error()
	}
	if a.json {
		if err := a.printJSON(trial); err != nil {
			return err
		}
	}
	return withExit(exitFail, err)
}
