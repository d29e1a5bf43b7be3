package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

func init() {
	cobra.EnableCommandSorting = false
	cobra.EnableTraverseRunHooks = true
}

// newRootCommand builds the tree of commands.
func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "loadbot",
		Short: "Load-test an action-game server with bots that run the whole client loop",
		Long: `loadbot load-tests action-game servers with bots that predict, reconcile and
steer their input buffer as real clients do, over networks as bad as players'.
It reports what the players would have felt.`,
		Example: `  loadbot run                       240 bots against the embedded server
  loadbot run --network 4g          the same on a mobile network
  loadbot init --driver exec        start a test that runs your own client
  loadbot init --driver script      start a test of a server, with a scripted bot`,
		Args:          unknownCommand,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			a.cmd = cmd
			a.stdout.decorated = a.stdout.decorated && !a.quiet && !a.json
			a.stderr.decorated = a.stderr.decorated && !a.quiet
			return nil
		},
	}
	version := root.Flags().Bool("version", false, "print the version and commit")
	root.RunE = func(*cobra.Command, []string) error {
		if *version {
			return a.printVersion()
		}
		return root.Help()
	}
	root.SetArgs(append([]string{}, a.args...)) // nil would mean os.Args
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetGlobalNormalizationFunc(britishFlag)

	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print one JSON document on standard output")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "show no progress, notes or colour")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "show more, such as what plugins log")
	root.AddCommand(commands(a)...)
	a.addHelp(root)
	return root
}

// unknownCommand refuses the first of args, if there is one, where cobra would
// show the help and exit 0.
func unknownCommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range parent.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	remedy := units.Suggest(args[0], names)
	_, guessed := units.Nearest(args[0], names)
	if !parent.HasParent() && strings.Contains(args[0], ".") {
		remedy, guessed = "did you mean "+units.Quote("loadbot run "+args[0])+"?", true
	}
	return unknownCommandError{fmt.Errorf("unknown command %s: %s", units.Quote(args[0]), remedy), guessed}
}

type unknownCommandError struct {
	error
	// guessed says that it names the command that was meant.
	guessed bool
}

var britishWords = strings.NewReplacer("_", "-", "behavior", "behaviour", "minimize", "minimise", "maximize", "maximise", "color", "colour")

func britishFlag(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(britishWords.Replace(name))
}

// outFlag gives cmd the flag --out.
func (a *app) outFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.out, "out", "", "also write the result files to the folder `DIR`")
	_ = cmd.MarkFlagDirname("out") // fails only for an unknown flag
}

func hasJSONFlag(args []string) bool {
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

// usageError adds a remedy to cobra's reason for refusing a command line.
func usageError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if remedy := remedyForFlag(cmd, unknown); remedy != "" {
			return fmt.Errorf("%w: %s", err, remedy)
		}
	}
	if unknown, _ := errors.AsType[unknownCommandError](err); unknown.guessed {
		return err
	}
	return fmt.Errorf("%w\nsee \"%s --help\"", err, cmd.CommandPath())
}

func remedyForFlag(cmd *cobra.Command, unknown *pflag.NotExistError) string {
	typed := unknown.GetSpecifiedName()
	if rest := unknown.GetSpecifiedShortnames(); rest != "" {
		typed, _, _ = strings.Cut(rest, "=") // "-bots", as Go's own tools take it
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			names = append(names, f.Name)
		}
	})
	if key := settingNamed(typed); key != "" && slices.Contains(names, "set") && !slices.Contains(names, typed) {
		return "did you mean --set " + key + "=VALUE?"
	}
	if nearest, ok := units.Nearest(typed, names); ok {
		return "did you mean --" + nearest + "?"
	}
	return ""
}
