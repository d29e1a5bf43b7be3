package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/run/kube"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A runCommand holds the flags of run.
type runCommand struct {
	*app
	profile *profileFlags

	seeds          int
	shard, startAt string
	abortOnFail    bool
	pcap           []int
	// defining names the flags that decide what is run.
	defining []string
	// command is the one that repeats the run.
	command shell.Command
}

func newRunCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [PROFILE]",
		Short: "Run one load test, and give a verdict",
		Long: `Run connects a profile's bots to a server, lets them play, and judges what they
measured by the profile's thresholds. PROFILE is a file, or one of the names that
"loadbot list profiles" prints. Left out, it is ./loadbot.yaml if there is one, and
otherwise "default". Without a target, the server runs in this process.

It exits with 0 for a pass, 99 for a fail, and 3 if the run proves nothing.`,
		Example: `  loadbot run
  loadbot run mixed --clock virtual --out results
  loadbot run --duration 1h --live :8089 --out soak
  loadbot run --target 127.0.0.1:7777 --bots 1200 --threshold 'rtt.p99 < 80ms'`,
	}
	c := &runCommand{app: a, profile: a.profileFlags(cmd)}
	flags := cmd.Flags()
	flags.IntVar(&c.seeds, "seeds", 0, "run on `N` seeds and judge the runs as one, on the virtual clock if possible")
	flags.StringVar(&c.shard, "shard", "", "run only the part `I/N` of the profile, counted from 0; \"report\" merges the parts")
	flags.VisitAll(func(flag *pflag.Flag) { c.defining = append(c.defining, flag.Name) })
	flags.StringVar(&c.startAt, "start-at", "", "wait until this RFC 3339 `TIME`, so that shards start together")
	flags.BoolVar(&c.abortOnFail, "abort-on-fail", false, "stop as soon as a rule can no longer hold, and fail")
	flags.IntSliceVar(&c.pcap, "pcap", nil, "save the packets of these `BOTS`, such as 0,7, in --out for Wireshark")
	flags.String("live", "", "serve a page that shows and steers the run at `HOST:PORT`; loopback unless a host is given")
	flags.BoolVar(&a.packed, kube.PackedFlag, false, "compress a shard's long result, so that it fits in a pod's log")
	_ = flags.MarkHidden(kube.PackedFlag) // fails only for an unknown flag
	a.outFlag(cmd)
	cmd.PreRunE = a.retireOut
	profilingFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

func (c *runCommand) run(ctx context.Context, args []string) error {
	options, err := c.options()
	if err != nil {
		return badInput(err)
	}
	c.profile.shards = options.Shard.Count
	test, runner, err := c.prepare(args)
	if err != nil {
		return err
	}
	if err := c.prepareOut(); err != nil {
		return err
	}
	collectSeldom(test.Profile())
	captures, err := c.startCaptures(test, options.Version)
	defer captures.discard()
	if err != nil {
		return err
	}
	options.Tap = captures.tap
	endLive, err := c.serveLive(test, &options)
	if err != nil {
		return err
	}
	var res *result.Result
	defer func() { endLive(res) }()
	session, err := c.startProfiling(test.Profile(), test.Lineup().InProcess)
	if err != nil {
		return err
	}
	options.Profiler, options.Live = session.Profiler(), session.Metrics

	options.Logs = cmp.Or(options.Logs, &run.Logs{})
	options.Logs.Keep = c.out != "" && runner == nil

	c.command = c.commandLine(orOwnProfile(args), test)
	c.announce(test, options)
	res, runErr := c.playOrPool(ctx, test, runner, options)
	if res != nil && run.IsFault(runErr) {
		runErr = nil // The verdict says it.
	}
	err = errors.Join(runError(runErr), c.saveLogs(options.Logs), c.uninterrupted(captures.save), c.stopProfiling(session))
	if res == nil {
		return err
	}
	res.Run.SetCommand(c.command)
	verdict := c.present(res)
	if err != nil { // it decides the exit code, whatever the verdict
		return withExit(exitError, errors.Join(err, verdict))
	}
	return verdict
}

// saveLogs does so even after an error, which they may explain.
func (c *runCommand) saveLogs(logs *run.Logs) error {
	var files []report.File
	for name, text := range logs.Texts {
		files = append(files, report.Bytes(name+".log", []byte(text)))
	}
	if files == nil {
		return nil
	}
	return c.uninterrupted(func() error { return report.Save(filepath.Join(c.out, report.Logs), files...) })
}

// options reads the flags that say how to run, as against what.
func (c *runCommand) options() (options run.Options, err error) {
	options = c.runOptions()
	if c.given("shard") {
		if options.Shard, err = result.ParseShard(c.shard); err != nil {
			return options, fmt.Errorf("--shard: %w", err)
		}
	}
	options.AbortOnFail, options.Record = c.abortOnFail, c.out != "" || c.json
	if c.abortOnFail && c.given("shard") {
		return options, errors.New("--abort-on-fail cannot go with --shard, since rules are judged on the whole run: leave one of them out")
	}
	if c.given("pcap") && c.out == "" {
		return options, errors.New("--pcap needs a folder for its files: add --out DIR")
	}
	if c.given("start-at") {
		if options.StartAt, err = time.Parse(time.RFC3339, c.startAt); err != nil {
			return options, fmt.Errorf("--start-at: %s is not an RFC 3339 time: write it with its zone, such as %s",
				units.Quote(c.startAt), time.Now().Add(time.Minute).UTC().Format(time.RFC3339))
		}
	}
	if c.given("seeds") && (c.seeds < 1 || c.seeds > trial.PoolMax) {
		return options, fmt.Errorf("--seeds: %d is out of range: pool from 1 to %d seeds", c.seeds, trial.PoolMax)
	}
	for _, flag := range []string{"shard", "start-at", "metrics", "abort-on-fail", "pcap", "live"} {
		if c.given("seeds") && c.given(flag) {
			return options, fmt.Errorf("--%s is for a single run, so it cannot go with --seeds: leave one of them out", flag)
		}
	}
	return options, nil
}

// prepare gives a runner too, if there are seeds to pool.
func (c *runCommand) prepare(args []string) (*run.Test, *trial.Runner, error) {
	if !c.given("seeds") {
		test, err := c.profile.prepare(args)
		return test, nil, err
	}
	p, runner, err := c.profile.trials(args)
	if err != nil {
		return nil, nil, err
	}
	test, err := c.prepareTest(p)
	return test, runner, err
}

// announce says what is about to happen.
func (c *runCommand) announce(test *run.Test, options run.Options) {
	p := test.Profile()
	shard := options.Shard
	if shard.Count > 0 {
		c.notef("shard %d/%d runs %d of the %d bots", shard.Index, shard.Count, test.BotsIn(shard), p.Bots())
	}
	switch wait := time.Until(options.StartAt); {
	case options.StartAt.IsZero():
	case p.Clock == profiles.Virtual:
		c.notef("not waiting for --start-at, since shards on the virtual clock need not run together")
	case wait > 0:
		c.notef("starting at %s, in %v", c.startAt, wait.Round(100*time.Millisecond))
	}
}

// playOrPool keeps checkpoints meanwhile.
func (c *runCommand) playOrPool(ctx context.Context, test *run.Test, runner *trial.Runner, options run.Options) (res *result.Result, err error) {
	checkpoints := c.startCheckpoints()
	var keep func(sofar func() (*result.Result, error))
	if c.out != "" {
		keep = func(sofar func() (*result.Result, error)) { checkpoints.offer(resultDraft(sofar, c.command)) }
	}
	if runner == nil {
		res, err = c.playOne(ctx, test, options, keep)
	} else {
		runner.KeepPool = keep
		res, err = c.pool(ctx, test, runner, options)
	}
	checkpoints.stop()
	if res == nil {
		checkpoints.discard()
	}
	return res, err
}

// playOne asks for interim results only if something will show or keep them.
func (c *runCommand) playOne(ctx context.Context, test *run.Test, options run.Options, keep func(func() (*result.Result, error))) (*result.Result, error) {
	progress, stop := c.follow(&options)
	defer stop()
	take := func(do func(*result.Result)) {
		options.Interim = append(options.Interim, func(i *run.Interim) { do(i.Result) })
	}
	if keep != nil {
		take(func(r *result.Result) { keep(func() (*result.Result, error) { return r, nil }) })
	}
	judged := len(test.Rules()) > 0 && options.Shard.Count == 0
	if judged && !c.quiet {
		take(progress.ShowRules)
	}
	if metrics := options.Live; judged && metrics != nil {
		take(func(r *result.Result) { metrics.ShowRules(r.Thresholds) })
	}
	return test.Run(ctx, options)
}

func (c *runCommand) pool(ctx context.Context, test *run.Test, runner *trial.Runner, options run.Options) (*result.Result, error) {
	p := test.Profile()
	progress, stop := c.progress()
	defer stop()
	c.announceRuns(runner, c.seeds, time.Duration(c.seeds)*p.Duration)
	runner.Options = options
	return runner.Pool(ctx, finding.Seeds{First: p.Seed, Count: c.seeds}, progress.Counter("seeds"))
}

// commandLine is the shell command that repeats the run, without the flags
// that only say where its output goes.
func (c *runCommand) commandLine(args []string, test *run.Test) shell.Command {
	secrets := test.Profile().Secrets()
	line := shell.Command{Program: programName(), Folder: shell.Absolute(".")}
	for _, profile := range args {
		if profile != "-" {
			profile = shell.Path(profile)
		}
		line.Args = append(line.Args, profile)
	}
	c.cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(c.defining, flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		if list, repeatable := flag.Value.(pflag.SliceValue); repeatable {
			values = list.GetSlice()
		}
		for _, value := range values {
			switch {
			case flag.Name == "set" && strings.HasPrefix(units.Fold(value), "labels"):
				value = test.Mask(value) // No run needs a label, so it can spare the cells of the data too.
			case flag.Name == "set", flag.Name == "behaviour":
				value = secrets.Mask(value)
			}
			if flag.NoOptDefVal == "" {
				line.Flags = append(line.Flags, shell.Flag{Name: flag.Name, Value: shell.Word(value)})
			} else if value == flag.NoOptDefVal {
				line.Flags = append(line.Flags, shell.Flag{Name: flag.Name})
			}
		}
	})
	return line
}

// programName is "loadbot", unless this is a user's own build, which may have drivers that loadbot lacks.
func programName() string {
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "loadbot" {
		return "loadbot"
	}
	return shell.Path(os.Args[0])
}
