package cli

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

//go:embed starter
var starters embed.FS

// schemaFile is what each starter points editors at. Being a file, it needs no
// network, and describes this version of loadbot.
const schemaFile = "loadbot.schema.json"

// starterDrivers has the default first.
var starterDrivers = []string{"arena", "exec", "script"}

var schemaPointer = regexp.MustCompile(`.*` + regexp.QuoteMeta(schemaFile) + `.*\n+`)

func newInitCommand(a *app) *cobra.Command {
	var driver, kit string
	cmd := &cobra.Command{
		Use:   "init [FILE] [-- COMMAND...]",
		Short: "Write a commented starter profile",
		Long: `Init writes a starter profile to FILE, or to loadbot.yaml. A name that ends in
.toml or .json gets that format, and "-" is standard output. It never overwrites.

After "--" may come the command line with which you start your game's client. The
profile then runs it as the bots, against the server that it names.

Beside FILE it writes loadbot.schema.json, from which editors complete and check
the keys. For --driver script it also writes bot.ts, and its types in loadbot.d.ts.

With --kit it writes only a kit: one source file, with which your own client plays
many bots in a process, reports samples and follows plans. FILE may be a folder.`,
		Example: `  loadbot init --driver exec -- ./client --headless --connect 127.0.0.1:7777
  loadbot init --kit csharp Assets/Scripts/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			var command []string
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, command = args[:dash], args[dash:]
			}
			switch {
			case len(args) > 1:
				return badInput(errors.New(`name one file, and put "--" before a client's command line`))
			case len(command) == 0 && cmd.Flags().Changed("kit"):
				return a.writeKit(cmp.Or(args...), kit)
			case len(command) > 0 && (kit != "" || driver != "exec" && cmd.Flags().Changed("driver")):
				return badInput(errors.New("a client's command line is for --driver exec: use that, or leave the command out"))
			case len(command) > 0:
				driver = "exec"
			}
			return a.writeStarter(cmp.Or(cmp.Or(args...), "loadbot.yaml"), driver, command)
		},
	}
	cmd.Flags().StringVar(&driver, "driver", starterDrivers[0], "write the starter for the driver `NAME`: arena, exec for your own programs, or script")
	_ = cmd.RegisterFlagCompletionFunc("driver", cobra.FixedCompletions(starterDrivers, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	cmd.Flags().StringVar(&kit, "kit", "", "write only the kit for `LANGUAGE`: csharp, godot or js")
	_ = cmd.RegisterFlagCompletionFunc("kit", cobra.FixedCompletions(kitNames, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func (a *app) writeStarter(path, driver string, command []string) error {
	if !slices.Contains(starterDrivers, driver) {
		return badInput(fmt.Errorf("--driver: there is no starter for %s: %s", units.Quote(driver), units.Suggest(driver, starterDrivers)))
	}
	format := strings.ToLower(filepath.Ext(path))
	if path == "-" && a.json {
		format = ".json"
	} else if format != ".toml" && format != ".json" {
		format = ".yaml"
	}
	text, err := starters.ReadFile("starter/" + driver + format)
	if len(command) > 0 {
		line := newClientLine(command, filepath.Dir(path))
		for _, name := range line.hideSecrets() {
			a.warnf("profiles are committed, so a secret was left out: set the variable %s to it", name)
		}
		text, err = line.profile(format)
	}
	if err != nil {
		return err
	}
	if path == "-" {
		_, err := a.stdout.Write(schemaPointer.ReplaceAll(text, nil))
		return err
	}
	if dir, name := filepath.Split(path); name == "" || name == schemaFile {
		return badInput(fmt.Errorf("%s cannot be a profile's name: choose one such as %s", units.Quote(path), dir+"loadbot.yaml"))
	}
	schema := filepath.Join(filepath.Dir(path), schemaFile)
	if err := a.uninterrupted(func() error {
		if err := createFile(path, text); err != nil {
			return err
		}
		a.provideSchema(schema)
		if driver == "script" {
			return a.provideScript(filepath.Dir(path))
		}
		return nil
	}); err != nil {
		return err
	}
	next := "loadbot run"
	if driver == "exec" && len(command) == 0 {
		next = "name your programs in it, then loadbot run"
	}
	if driver == "script" {
		next = "name your server in it and speak its protocol in bot.ts, then loadbot run"
	}
	wrote := fmt.Sprintf("Wrote %s, with %s for editors.\nNext: %s %[1]s\n", shell.Word(path), schemaFile, next)
	return a.print(map[string]string{"file": path, "schema": schema}, wrote)
}

// provideSchema only warns, as the profile is of use without its schema.
func (a *app) provideSchema(path string) {
	schema := profiles.Schema()
	switch present, err := os.ReadFile(path); {
	case err != nil:
		if err := createFile(path, schema); err != nil {
			a.warnf("editors will not find the schema: %v", err)
		}
	case !bytes.Equal(present, schema):
		a.warnf("%s is not this version's schema, and is left as it is: renew it with: loadbot schema > %[1]s", shell.Word(path))
	}
}

// provideScript keeps the files that are there.
func (a *app) provideScript(dir string) error {
	for _, name := range []string{"bot.ts", "loadbot.d.ts"} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			a.warnf("%s already exists, and is left as it is", shell.Word(path))
			continue
		}
		text, err := starters.ReadFile("starter/" + name)
		if err == nil {
			err = createFile(path, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// createFile writes a new file whole, or leaves nothing behind.
func createFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return badInput(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return badInput(fmt.Errorf("%s already exists and is left as it is: remove it, or name another file", path))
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
