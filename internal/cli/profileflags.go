package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/environment"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/run"
)

// keyFlags are the profile keys that have a flag of their own.
var keyFlags = []struct{ key, usage string }{
	{"bots", "run `N` bots, scaling the groups in proportion"},
	{"duration", "run for this `TIME`, such as 30s"},
	{"seed", "seed every random draw with `N`"},
	{"network", "put every group on the network `SPEC`: a name, a tc netem line or a recording"},
	{"behaviour", "have every group play the behaviour `NAME`"},
	{"clock", "run on this `CLOCK`: real, or virtual for a fast and repeatable run"},
	{"transport", "carry packets over this `TRANSPORT`: auto, vnet, direct or udp"},
	{"driver", "make the bots with the driver `NAME`, such as exec or script"},
}

// profileFlags holds the flags of a command that takes a profile.
type profileFlags struct {
	// serving drops the profile's target, since the command is the server.
	serving bool
	// shards is how many processes will share the bots, if more than one.
	shards int
	// ownServer is the address of a server that will start from the same profile.
	ownServer string

	app                           *app
	settings, targets, thresholds []string
	noThresholds                  bool
}

// profileFlags makes cmd take a profile and the flags that change it.
func (a *app) profileFlags(cmd *cobra.Command) *profileFlags {
	f := &profileFlags{app: a}
	flags := cmd.Flags()
	flags.SortFlags = false
	for _, k := range keyFlags {
		flags.String(k.key, "", k.usage)
	}
	flags.StringArrayVar(&f.targets, "target", nil, "test the server at `HOST:PORT`, or those in @FILE; repeatable")
	flags.StringArrayVar(&f.settings, "set", nil, "set any profile key, as `KEY=VALUE`; repeatable")
	flags.StringArrayVar(&f.thresholds, "threshold", nil, "add a `RULE`, such as 'rtt.p99 < 80ms'; repeatable")
	flags.BoolVar(&f.noThresholds, "no-thresholds", false, "drop the profile's own rules")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 {
			return fmt.Errorf("expected one profile, but %s follows %s: a value with spaces goes in quotes", units.Quote(args[1]), units.Quote(args[0]))
		}
		return nil
	}
	a.completeProfile(cmd)
	return f
}

// prepare loads the profile, and checks it against its driver, its behaviours
// and the metrics too. It prints what the user should know before a run.
func (f *profileFlags) prepare(args []string) (*run.Test, error) {
	var test *run.Test
	if _, err := f.load(args, func(p *profiles.Profile) (err error) {
		test, err = run.Prepare(p, f.app.drivers)
		return err
	}); err != nil {
		return nil, err
	}
	for _, note := range test.Notes() {
		f.app.notef("%s", note)
	}
	for _, warning := range test.Warnings() {
		f.app.warnf("%s", warning)
	}
	return test, nil
}

// load reads the profile that args names, and prints its warnings. A command
// that runs bots calls prepare instead. check may be nil.
func (f *profileFlags) load(args []string, check func(*profiles.Profile) error) (*profiles.Profile, error) {
	if len(args) == 0 {
		if args = orOwnProfile(args); len(args) > 0 {
			f.app.notef("using the profile %s", args[0])
		}
	}
	request, err := f.request(args)
	if err != nil {
		return nil, badInput(err)
	}
	request.Check = check
	p, err := untilInterrupted(f.app.cmd.Context(), func() (*profiles.Profile, error) { return profiles.Load(request) })
	if err != nil {
		return nil, badInput(err)
	}
	for _, warning := range p.Warnings {
		f.app.warnf("%s", warning)
	}
	return p, nil
}

// orOwnProfile names the current folder's profile, if it has one and args name none.
func orOwnProfile(args []string) []string {
	for _, name := range []string{"loadbot.yaml", "loadbot.yml", "loadbot.toml", "loadbot.json"} {
		info, err := os.Lstat(name)
		// A shell has just made the file for "--json > loadbot.json".
		if len(args) == 0 && err == nil && (name != "loadbot.json" || info.Size() > 0) {
			return []string{name}
		}
	}
	return args
}

// request gathers the flags. One that is named for its key beats --set.
func (f *profileFlags) request(args []string) (profiles.Request, error) {
	request := profiles.Request{Stdin: f.app.stdin, Environment: environment.Values, NoThresholds: f.noThresholds, Shards: f.shards}
	if len(args) > 0 {
		if request.Name = args[0]; request.Name == "" {
			return request, errors.New("the profile's name is empty: name one, or leave it out for the default")
		}
	}
	override := func(setting, source string) {
		request.Overrides = append(request.Overrides, profiles.Override{Setting: setting, Source: source})
	}
	for _, setting := range f.settings {
		override(setting, asTyped("set", setting))
	}
	for _, k := range keyFlags {
		if f.app.given(k.key) {
			override(k.key+"="+f.app.typed(k.key), asTyped(k.key, f.app.typed(k.key)))
		}
	}
	switch {
	case f.serving:
		override("target=", "serve")
		override("setup=[]", "serve")
		override("source=[]", "serve")
	case f.ownServer != "":
		override("target="+f.ownServer, "--with-server")
		request.ServesTarget = true
	case slices.Contains(f.targets, ""):
		// An unset shell variable must not turn into a pass of the embedded server.
		return request, errors.New("--target is empty: give HOST:PORT, or use --set target= for the embedded server")
	case len(f.targets) > 0:
		list, _ := json.Marshal(f.targets) // Strings always encode.
		override("target="+string(list), asTyped("target", strings.Join(f.targets, ",")))
	}
	for _, rule := range f.thresholds {
		request.Thresholds = append(request.Thresholds, profiles.Threshold{Rule: rule, Pos: config.Pos{Source: "--threshold"}})
	}
	return request, nil
}

// asTyped shows a flag and its value in a message, but for any secret.
func asTyped(flag, value string) string {
	end := strings.IndexAny(value, "=: ")
	if flag == "set" && end >= 0 && secret.IsName(value[:end]) && secret.PartsOf(value[end+1:]) != nil {
		value = value[:end+1] + secret.Masked
	}
	value = secret.MaskNamed(value)
	if value == "" || len(value) > 60 || strings.ContainsAny(value, " \t") {
		value = units.Quote(value)
	}
	return "--" + flag + " " + value
}

// settingNamed finds the dotted profile key whose last part is name.
func settingNamed(name string) string {
	for _, key := range profiles.Keys() {
		if units.Fold(key[strings.LastIndex(key, ".")+1:]) == units.Fold(name) || key == name {
			return key
		}
	}
	return ""
}

// completeProfile tells shells what the argument and the flags may be.
func (a *app) completeProfile(cmd *cobra.Command) {
	var shipped, drivers, behaviours, keys []cobra.Completion
	for _, p := range profiles.Shipped() {
		shipped = append(shipped, cobra.CompletionWithDesc(p.Name, p.Summary))
	}
	for _, d := range a.drivers {
		drivers = append(drivers, d.Name())
	}
	for _, b := range pluginhost.Builtins() {
		behaviours = append(behaviours, cobra.CompletionWithDesc(b.Name, b.Help))
	}
	for _, key := range profiles.Keys() {
		keys = append(keys, key+"=")
	}
	cmd.ValidArgsFunction = orFiles(shipped)
	only := func(choices ...cobra.Completion) cobra.CompletionFunc {
		return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	}
	for flag, complete := range map[string]cobra.CompletionFunc{
		"network":   completeNetwork(),
		"behaviour": only(behaviours...),
		"clock":     only("real", "virtual"),
		"transport": only("auto", "vnet", "direct", "udp"),
		"driver":    only(drivers...),
		"set":       cobra.FixedCompletions(keys, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace),
	} {
		_ = cmd.RegisterFlagCompletionFunc(flag, complete) // fails only for an unknown flag
	}
}

// orFiles offers the names that fit what is typed. When none does, the shell
// offers files.
func orFiles(names []cobra.Completion) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		misfit := func(name cobra.Completion) bool { return !strings.HasPrefix(name, typed) }
		return slices.DeleteFunc(slices.Clone(names), misfit), cobra.ShellCompDirectiveDefault
	}
}
