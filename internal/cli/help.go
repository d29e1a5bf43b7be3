package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A commandHelp is what --help prints with --json.
type commandHelp struct {
	Command  string        `json:"command"`
	Usage    string        `json:"usage"`
	Aliases  []string      `json:"aliases,omitempty"`
	Summary  string        `json:"summary"`
	Flags    []flagHelp    `json:"flags"`
	Commands []commandHelp `json:"commands,omitempty"`
}

type flagHelp struct {
	Name    string `json:"name"`
	Short   string `json:"short,omitempty"`
	Value   string `json:"value,omitempty"`
	Type    string `json:"type"`
	Default string `json:"default"`
	Summary string `json:"summary"`
}

// describeCommand lists the flags that cmd adds to those of its parents.
func describeCommand(cmd *cobra.Command) commandHelp {
	help := commandHelp{Command: cmd.CommandPath(), Usage: cmd.UseLine(), Aliases: cmd.Aliases, Summary: cmd.Short, Flags: []flagHelp{}}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, summary := pflag.UnquoteUsage(f)
		if !f.Hidden && f.Name != "help" {
			help.Flags = append(help.Flags, flagHelp{f.Name, f.Shorthand, value, f.Value.Type(), f.DefValue, summary})
		}
	})
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			help.Commands = append(help.Commands, describeCommand(sub))
		}
	}
	return help
}

// addHelp makes the help obey --json, and refuse a command that does not exist.
func (a *app) addHelp(root *cobra.Command) {
	asText := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if a.json {
			_ = a.printJSON(describeCommand(cmd)) // the stream remembers a failure
		} else {
			asText(cmd, args)
		}
	})
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		cmd, rest, _ := root.Find(args)
		return unknownCommand(cmd, rest)
	}
}
