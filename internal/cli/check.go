package cli

import "github.com/spf13/cobra"

func newCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [PROFILE]",
		Short: "Validate a profile and print it in full, sending nothing",
		Long: `Check finds every fault that "run" would refuse before it starts, and prints the
profile with its defaults, variables and flags applied. What it prints is itself
a profile. It sends nothing and starts no plugin.`,
		Example: `  loadbot check loadbot.yaml
  loadbot check storm --bots 24 > my-storm.yaml`,
	}
	flags := a.profileFlags(cmd)
	cmd.Flags().IntVar(&flags.shards, "shards", 1, "allow as many bots as `N` processes can run")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		test, err := flags.prepare(args)
		if err != nil {
			return err
		}
		p := test.Profile()
		if a.json {
			return a.printJSON(p)
		}
		text, err := p.YAML()
		if err != nil {
			return err
		}
		_, err = a.stdout.Write(text)
		return err
	}
	return cmd
}
