package cli

import (
	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/profiles"
)

func newSchemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of a profile, for editors",
		Example: "  loadbot schema > " + schemaFile,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(profiles.Schema())
			return err
		},
	}
}
