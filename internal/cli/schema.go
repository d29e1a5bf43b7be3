package cli

import (
	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
)

func newSchemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:       "schema [profile|result]",
		Short:     "Print the JSON Schema of a profile, for editors, or of a result",
		Example:   "  loadbot schema > " + schemaFile + "\n  loadbot schema result",
		ValidArgs: []string{"profile", "result"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			schema := profiles.Schema()
			if len(args) > 0 && args[0] == "result" {
				schema = []byte(result.Schema)
			}
			_, err := a.stdout.Write(schema)
			return err
		},
	}
}
