package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/run/explain"
)

// An explainCommand holds the flags of explain.
type explainCommand struct {
	*app
	profile *profileFlags

	bot         int
	from, until string
}

func newExplainCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [PROFILE | RESULT] --bot N",
		Short: "Replay one bot, and tell what happened to it",
		Long: `Explain replays one bot's match on the virtual clock, and tells in order what was
lost, what the server repeated, and how the bot was corrected. With --out it
draws the bot's lead, queue and path.

RESULT is a result.json or its folder, whose profile is used. A run on the real
clock gives its virtual twin: the same seed and settings, not the same events.
A run against a target cannot be replayed.`,
		Example: `  loadbot explain storm --bot 1 --from 5s --until 7s
  loadbot explain results/result.json --bot 17 --out results`,
	}
	c := &explainCommand{app: a}
	cmd.Flags().IntVar(&c.bot, "bot", 0, "the bot's number `N`, counted from 0; for a result, its worst bot if left out")
	cmd.Flags().StringVar(&c.from, "from", "", "begin at this `TIME`, not at the end of the warm-up")
	cmd.Flags().StringVar(&c.until, "until", "", "stop at this `TIME`, not at the end of the run")
	c.profile = a.profileFlags(cmd)
	a.outFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

func (c *explainCommand) run(ctx context.Context, args []string) error {
	saved, err := untilInterrupted(ctx, func() (*result.Result, error) { return c.readResult(args) })
	if err != nil {
		return badInput(err)
	}
	request := explain.Request{Bot: c.bot, Saved: saved, Verbose: c.verbose, Options: c.runOptions()}
	test, err := c.prepare(args, &request)
	if err != nil {
		return badInput(err)
	}
	if request.From, request.Until, err = c.span(test.Profile()); err != nil {
		return badInput(err)
	}
	if err := c.prepareOut(); err != nil {
		return err
	}
	progress, stop := c.progress()
	request.Options.Progress = progress.Update
	told, err := explain.Tell(ctx, test, request)
	stop()
	if err != nil {
		return runError(err)
	}
	err = c.save(report.StoryFiles(told)...)
	if c.out != "" && err == nil {
		c.notef("Saved the story and its charts in %s\n", shell.Word(c.out))
	}
	return errors.Join(err, c.print(told, report.Story(told, c.stdout.theme())))
}

// formatKey is in every result, and is no key of a profile.
var formatKey = regexp.MustCompile(`"format"\s*:\s*"?\d`)

// readResult returns nil if args name a profile.
func (c *explainCommand) readResult(args []string) (*result.Result, error) {
	if len(args) == 0 {
		return nil, nil
	}
	name := args[0]
	info, statErr := os.Stat(name)
	isShipped := slices.ContainsFunc(profiles.Shipped(), func(l profiles.Listing) bool { return l.Name == name })
	var text []byte
	var err error
	switch {
	case name == "-":
		text, err = textfile.Decode(c.stdin, "standard input", resultfile.MaxFileBytes)
		c.stdin = bytes.NewReader(text)
	case statErr != nil, info.IsDir() && isShipped, !info.IsDir() && !info.Mode().IsRegular():
		return nil, nil //nolint:nilerr // the profile's loader says what is wrong with the name
	case !info.IsDir():
		text, err = textfile.Read(name, resultfile.MaxFileBytes)
	}
	isResult := filepath.Base(name) == result.FileName || formatKey.Match(text) && bytes.Contains(text, []byte(`"verdict"`))
	if isFolder := name != "-" && info.IsDir(); err != nil || !isResult && !isFolder {
		return nil, err
	}
	in, err := c.readOneResult(name)
	return in.Result, err
}

// prepare lays the flags over the profile of a saved result, if there is one.
func (c *explainCommand) prepare(args []string, q *explain.Request) (*run.Test, error) {
	botGiven := c.given("bot")
	switch {
	case q.Saved != nil && q.Saved.Run.Duration == 0:
		return nil, errors.New("this is the result of `loadbot serve`, which has no bots to replay: give that of a run")
	case !botGiven && (q.Saved == nil || len(q.Saved.WorstBots) == 0):
		return nil, errors.New("say which bot, as with --bot 0: a run's summary names the worst")
	case q.Saved == nil:
		return c.profile.prepare(args)
	}
	flags, err := c.profile.request(nil)
	if err != nil {
		return nil, err
	}
	var settings []string
	if !botGiven {
		q.Bot, settings = explain.WorstBot(q.Saved)
	}
	for _, override := range flags.Overrides {
		settings = append(settings, override.Setting)
	}
	q.Changed = len(flags.Overrides) > 1 || len(flags.Overrides) == 1 && !c.given("seed")
	p, err := profiles.Parse(q.Saved.Profile, ".")
	if err == nil {
		p, err = p.With(settings...)
	}
	if err != nil {
		return nil, fmt.Errorf("the profile in %s, whose paths start from the folder in which it was run:\n%w", units.Printable(args[0]), err)
	}
	return c.prepareTest(p)
}

// span reads --from and --until.
func (c *explainCommand) span(p *profiles.Profile) (from, until time.Duration, err error) {
	read := func(flag, text string, otherwise time.Duration) (time.Duration, error) {
		if !c.given(flag) {
			return otherwise, nil
		}
		at, err := units.ParseDuration(text, p.Server.Tick)
		if err == nil && at < 0 {
			err = errors.New("times count from the start of the run, so none is negative")
		}
		if err != nil {
			return 0, fmt.Errorf("--%s: %w", flag, err)
		}
		return at, nil
	}
	until, untilErr := read("until", c.until, p.Duration)
	start := p.Warmup
	if until <= start {
		start = 0
	}
	from, err = read("from", c.from, start)
	if err := cmp.Or(err, untilErr); err != nil {
		return 0, 0, err
	}
	until = min(until, p.Duration)
	if from >= until {
		return 0, 0, fmt.Errorf("nothing lies between %s and %s: --from must come before --until, and before the run ends at %s",
			units.FormatDuration(from), units.FormatDuration(until), units.FormatDuration(p.Duration))
	}
	return from, until, nil
}
