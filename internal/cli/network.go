package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/path/survey"
)

func newNetworkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "network SPEC",
		Short: "Show how a network was understood, and measure it with test packets",
		Long: `Network shows the settings that SPEC stands for, and what test packets met in
the model of it. SPEC is a preset, a mapping, the arguments of tc's netem or a
whole tc line, or a file in a format that "loadbot list formats" names, such as
the output of ping or mtr. Nothing is sent on a real network.`,
		Example: `  loadbot network wifi
  loadbot network '{rtt: 80ms, jitter: 10ms, up: {loss: 3%}}'
  loadbot network 'netem delay 50ms 10ms loss 1%'
  loadbot network ping.txt
  loadbot network 4g --protocol tcp
  loadbot network tunnel --profile loadbot.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`name a network, as in "loadbot network wifi"; "loadbot list networks" shows the presets`)
			}
			return nil
		},
		ValidArgsFunction: completeNetwork(),
	}
	flags := a.networkFlags(cmd, "send for this `TIME`; by default a minute, or enough for every event and all of a recording")
	every := cmd.Flags().String("every", "1 tick", "the `TIME` between a client's test packets")
	size := cmd.Flags().Uint16("size", 32, "the `BYTES` in a test packet's payload")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		n, duration, err := flags.load(strings.Join(args, " "))
		if err != nil {
			return err
		}
		plan := survey.Plan{Seed: flags.seed, Size: int(*size), Duration: duration, Columns: min(max(a.stdout.width()-36, 10), 60)}
		if plan.Interval, err = flags.length("every", *every); err != nil {
			return err
		}
		measure := survey.Measure
		if flags.protocol == "tcp" {
			measure = survey.MeasureStream
			if plan.Size == 0 {
				return badInput(errors.New("--size 0: a message over TCP has 1 byte or more"))
			}
		}
		measured := measure(n, plan)
		text := measured.Text()
		if !a.quiet {
			text += "\n" + measured.Plot()
		}
		return a.print(measured, text)
	}
	return cmd
}
