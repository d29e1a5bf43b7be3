package cli

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	_ "github.com/loadbot-project/loadbot/internal/behaviour/process" // lets behaviours run in other processes
	"github.com/loadbot-project/loadbot/internal/config"
)

func newListBehavioursCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "behaviours [--plugin COMMAND [-- ARGUMENT...]]",
		Aliases: []string{"behaviour", "behaviors", "behavior"},
		Short:   "Behaviours that bots can play, with their parameters",
		Example: `  loadbot list behaviours
  loadbot list behaviours --plugin ./camper
  loadbot list behaviours --plugin "python3 chaser.py"
  loadbot list behaviours --plugin python3 -- "my plugins/chaser.py"`,
	}
	plugin := cmd.Flags().String("plugin", "", "start the plugin `COMMAND`, and list its behaviours instead")
	env := cmd.Flags().StringSlice("env", nil, "let the plugin see the environment variable `NAME`")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("plugin") {
			return cobra.NoArgs(cmd, args)
		}
		if strings.TrimSpace(*plugin) == "" {
			return errors.New("--plugin is empty: name a program, as in --plugin ./my-plugin")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *plugin == "" {
			return a.printBehaviours(pluginhost.Builtins())
		}
		var log io.Writer
		if a.verbose {
			log = a.stderr
		}
		offers, err := pluginhost.Describe(cmd.Context(), append(splitCommand(*plugin), args...), *env, log)
		if err != nil {
			return badInput(err)
		}
		return a.printBehaviours(offers)
	}
	return cmd
}

// splitCommand cuts at spaces, unless they are part of a file's name.
func splitCommand(command string) []string {
	if _, err := os.Stat(command); err == nil {
		return []string{command}
	}
	return strings.Fields(command)
}

func (a *app) printBehaviours(all []behaviour.Description) error {
	return printList(a, all, func(b behaviour.Description) string {
		rows := b.Name + "\t" + units.Printable(b.Help)
		for _, p := range b.Params {
			rows += "\n  " + p.Name + "\t" + units.Printable(describeParam(p))
		}
		return rows
	})
}

func describeParam(p config.Key) string {
	facts := []string{string(p.Type)}
	if len(p.Choices) > 0 {
		facts[0] = units.Or(p.Choices)
	}
	for _, fact := range [][2]string{{"at least ", p.Min}, {"at most ", p.Max}, {"default ", p.Default}} {
		if fact[1] != "" {
			facts = append(facts, fact[0]+fact[1])
		}
	}
	return strings.TrimSpace(p.Help + " (" + strings.Join(facts, ", ") + ")")
}
