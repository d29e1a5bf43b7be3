package cli

import "github.com/spf13/cobra"

// commands makes every command, in the order that the help shows.
func commands(a *app) []*cobra.Command {
	return []*cobra.Command{
		newRunCommand(a),

		newServeCommand(a),

		newTuneCommand(a),
		newCompareCommand(a),
		newCapacityCommand(a),
		newHuntCommand(a),

		newCheckCommand(a),

		newInitCommand(a),

		newListCommand(a),

		newNetworkCommand(a),

		newProxyCommand(a),

		newSchemaCommand(a),

		newReportCommand(a),
		newExplainCommand(a),

		newKubeCommand(a),
		newHoldCommand(a),

		newVersionCommand(a),

		newCompletionCommand(a),
	}
}
