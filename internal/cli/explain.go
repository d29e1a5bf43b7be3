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
	"github.com/loadbot-project/loadbot/internal/result/story"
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
		Short: "Tell what happened to one bot",
		Long: `Explain tells in order what happened to one bot: what was lost, what the server
repeated, and how the bot was corrected. With --out it saves a page that plays
the story back.

RESULT is a result.json or its folder. A run on the real clock keeps the stories
of its worst bots, and explain tells those as they happened. For any other bot,
or with flags that change the profile, it replays the match on the virtual clock.`,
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
	told, err := c.tell(ctx, args, request)
	if err != nil {
		return err
	}
	err = c.save(report.StoryFiles(told)...)
	if c.out != "" && err == nil {
		c.notef("Saved the story and its charts in %s\n", shell.Word(c.out))
	}
	return errors.Join(err, c.print(told, report.Story(told, c.stdout.theme())))
}

func (c *explainCommand) tell(ctx context.Context, args []string, q explain.Request) (*story.Story, error) {
	bot, err := c.toldAsRecorded(q.Saved)
	if err != nil {
		return nil, badInput(err)
	}
	if bot == nil {
		return c.replay(ctx, args, q)
	}
	kept := bot.Recording
	if q.From, q.Until, err = c.span(time.Duration(kept.From), time.Duration(kept.Until), time.Duration(q.Saved.Run.Tick)); err != nil {
		return nil, badInput(err)
	}
	if err := c.prepareOut(); err != nil {
		return nil, err
	}
	told, err := explain.TellRecorded(bot, q)
	if err != nil {
		return nil, badInput(err)
	}
	return told, nil
}

// toldAsRecorded gives the bot that the flags choose, if its story is to be told as it was recorded. It is nil if they ask for a replay, or one would be exact.
func (c *explainCommand) toldAsRecorded(saved *result.Result) (*result.Bot, error) {
	if saved == nil || saved.Digest != "" {
		return nil, nil
	}
	flags, err := c.profile.request(nil)
	if err != nil || c.changes(flags) {
		return nil, err
	}
	var number *int
	if c.given("bot") {
		number = &c.bot
	}
	if !c.given("seed") {
		return explain.RecordedBot(saved, number, nil), nil
	}
	seed, err := profiles.ParseSeed(c.cmd.Flag("seed").Value.String())
	if err != nil {
		return nil, fmt.Errorf("--seed: %w", err)
	}
	return explain.RecordedBot(saved, number, &seed), nil
}

// changes reports whether the flags set anything but the seed.
func (c *explainCommand) changes(flags profiles.Request) bool {
	return len(flags.Overrides) > 1 || len(flags.Overrides) == 1 && !c.given("seed")
}

func (c *explainCommand) replay(ctx context.Context, args []string, q explain.Request) (*story.Story, error) {
	test, err := c.prepare(args, &q)
	if err != nil {
		return nil, badInput(withKept(err, q.Saved))
	}
	p := test.Profile()
	if q.From, q.Until, err = c.span(p.Warmup, p.Duration, p.Server.Tick); err != nil {
		return nil, badInput(err)
	}
	if err := c.prepareOut(); err != nil {
		return nil, err
	}
	progress, stop := c.progress()
	defer stop()
	q.Options.Progress = progress.Update
	told, err := explain.Tell(ctx, test, q)
	return told, runError(withKept(err, q.Saved))
}

// withKept adds to a replay's error which stories need none.
func withKept(err error, saved *result.Result) error {
	if err == nil || saved == nil || saved.Digest != "" || explain.RecordedBots(saved) == "" {
		return err
	}
	return fmt.Errorf("%w\nwith no flags that change the profile, explain tells the stories that the run kept, of the bots %s", err, explain.RecordedBots(saved))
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
	q.Changed = c.changes(flags)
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
func (c *explainCommand) span(warmup, end, tick time.Duration) (from, until time.Duration, err error) {
	read := func(flag, text string, otherwise time.Duration) (time.Duration, error) {
		if !c.given(flag) {
			return otherwise, nil
		}
		at, err := units.ParseDuration(text, tick)
		if err == nil && at < 0 {
			err = errors.New("times count from the start of the run, so none is negative")
		}
		if err != nil {
			return 0, fmt.Errorf("--%s: %w", flag, err)
		}
		return at, nil
	}
	until, untilErr := read("until", c.until, end)
	start := warmup
	if until <= start {
		start = 0
	}
	from, err = read("from", c.from, start)
	if err := cmp.Or(err, untilErr); err != nil {
		return 0, 0, err
	}
	until = min(until, end)
	if from >= until {
		return 0, 0, fmt.Errorf("nothing lies between %s and %s: --from must come before --until, and before the run ends at %s",
			units.FormatDuration(from), units.FormatDuration(until), units.FormatDuration(end))
	}
	return from, until, nil
}
