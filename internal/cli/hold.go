package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/run/kube"
)

// newHoldCommand is what the pods of "kube --hold" run.
func newHoldCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:                kube.HoldCommand + " TIME COMMAND...",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			length, err := time.ParseDuration(args[0])
			if err != nil {
				return badInput(err)
			}
			code := Run(cmd.Context(), args[1:], Streams{a.stdin, a.stdout, a.stderr}, a.drivers)
			ctx, cancel := context.WithTimeout(cmd.Context(), length)
			defer cancel()
			if err := kube.Hold(ctx); err != nil {
				return err
			}
			return exitCode(code)
		},
	}
}
