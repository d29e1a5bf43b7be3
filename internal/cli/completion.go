package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

func newCompletionCommand(a *app) *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:   "completion " + strings.Join(shells, "|"),
		Short: "Print a shell's completion script",
		Example: `  source <(loadbot completion bash)
  loadbot completion zsh > "${fpath[1]}/_loadbot"
  loadbot completion fish > ~/.config/fish/completions/loadbot.fish
  loadbot completion powershell | Out-String | Invoke-Expression`,
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			root, shell := cmd.Root(), strings.Join(args, " ")
			generate := map[string]func(io.Writer) error{
				"bash":       func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
				"zsh":        root.GenZshCompletion,
				"fish":       func(w io.Writer) error { return root.GenFishCompletion(w, true) },
				"powershell": root.GenPowerShellCompletionWithDesc,
			}[shell]
			if generate == nil {
				return badInput(fmt.Errorf("name a shell: %s", units.Or(shells)))
			}
			var script strings.Builder
			if err := generate(&script); err != nil {
				return err
			}
			return a.print(map[string]string{"shell": shell, "script": script.String()}, script.String())
		},
	}
}
