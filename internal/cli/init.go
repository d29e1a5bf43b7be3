package cli

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/units"
)

//go:embed starter
var starters embed.FS

func newInitCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a commented starter profile",
		Long: `Init writes a starter profile to FILE, or to loadbot.yaml. A name that ends in
.toml or .json gets that format, and "-" is standard output. It never overwrites.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			path := "loadbot.yaml"
			if len(args) > 0 {
				path = args[0]
			}
			return a.writeStarter(path)
		},
	}
}

func (a *app) writeStarter(path string) error {
	format := strings.ToLower(filepath.Ext(path))
	if path == "-" && a.json {
		format = ".json"
	} else if format != ".toml" && format != ".json" {
		format = ".yaml"
	}
	text, err := starters.ReadFile("starter/loadbot" + format)
	if err != nil {
		return err
	}
	if path == "-" {
		_, err := a.stdout.Write(text)
		return err
	}
	if err := a.uninterrupted(func() error { return createFile(path, text) }); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]string{"file": path})
	}
	name := units.Printable(path)
	if strings.ContainsAny(name, " &;|$'()<>") {
		name = "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	fmt.Fprintf(a.stdout, "Wrote %[1]s. Next: loadbot run %[1]s\n", name)
	return nil
}

// createFile writes a new file whole, or leaves nothing behind.
func createFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return badInput(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return badInput(fmt.Errorf("%s already exists and is left as it is: name a new file, as in \"loadbot init other.yaml\"", path))
	}
	if err != nil {
		return badInput(err)
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
