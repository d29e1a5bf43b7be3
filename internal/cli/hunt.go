package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/hunt"
)

// A huntCommand holds the flags of hunt.
type huntCommand struct {
	*app
	profile *profileFlags

	within []string
	runs   int
}

func newHuntCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hunt [PROFILE]",
		Short: "Find the mildest network that breaks a rule",
		Long: `Hunt finds how far each key can go alone before a rule breaks, then searches
their combinations, and shrinks the mildest failure to a short profile.

KEY is rtt, jitter, loss, rate, outage, spike or any profile key. Given any
--within, only those keys vary; otherwise it tries what players commonly meet.

It exits with 99 if it finds a failure, and 0 if not.`,
		Example: `  loadbot hunt ci --out hunted
  loadbot hunt ci --within rtt=20ms..400ms --within outage=0..2s`,
	}
	c := &huntCommand{app: a}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&c.within, "within", nil, "vary a key as in `KEY=LOW..HIGH`; repeatable")
	flags.IntVar(&c.runs, "runs", hunt.VirtualRuns, "do at most `N` runs; on the real clock the default is 60")
	a.outFlag(cmd)
	cmd.PreRunE = a.retireOut
	c.profile = a.profileFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

func (c *huntCommand) run(ctx context.Context, args []string) error {
	base, runner, err := c.profile.trials(args)
	if err != nil {
		return err
	}
	if runner.Real && !c.given("runs") {
		c.runs = hunt.RealRuns
	}
	plan, err := hunt.NewPlan(base, runner, c.within, c.runs)
	if err != nil {
		return badInput(err)
	}
	if err := c.prepareOut(hunt.ProfileName); err != nil {
		return err
	}
	var bounds []string
	for _, b := range plan.Bounds() {
		bounds = append(bounds, b.String())
	}
	c.notef("hunting within %s", strings.Join(bounds, " "))
	c.announceRuns(runner, c.runs, time.Duration(c.runs)*base.Duration)

	progress, stop := c.progress()
	found, err := plan.Run(ctx, progress.Counter("runs at most"), func(news string) { c.notef("%s", news) })
	stop()
	if err != nil {
		return runError(err)
	}
	found.Version = runner.Options.Version
	found.Profile, err = json.Marshal(base)
	again, saveErr := c.saveFailure(base, found.Found)
	c.notef("")
	return c.presentDocument(report.Hunt(found, again), errors.Join(err, saveErr))
}

// saveFailure writes a failure as a profile, and gives the command that runs it if there is a folder to save it in.
func (c *huntCommand) saveFailure(base *profiles.Profile, f *finding.Failure) (again shell.Command, err error) {
	path := filepath.Join(c.out, hunt.ProfileName)
	if f == nil {
		if _, err := os.Stat(path); err == nil && c.out != "" {
			c.warnf("%s is left as it was, and is not from this hunt", shell.Word(path))
		}
		return again, nil
	}
	text, err := hunt.Profile(base, f, cmp.Or(c.out, "."))
	f.Profile = string(text)
	if err != nil || c.out == "" {
		return again, err
	}
	again = shell.Command{Program: programName(), Args: []string{shell.Path(path)}, Folder: shell.Absolute(".")}
	return again, c.save(report.Bytes(hunt.ProfileName, text))
}
