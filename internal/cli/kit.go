package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/kits"
)

var kitNames = slices.Sorted(maps.Keys(kits.FileOf))

// writeKit gives the file its usual name if path is a folder, or empty.
func (a *app) writeKit(path, kit string) error {
	name, known := kits.FileOf[kit]
	if !known {
		return badInput(fmt.Errorf("--kit: there is no kit for %s: %s", units.Quote(kit), units.Suggest(kit, kitNames)))
	}
	text, err := kits.Files.ReadFile(name)
	if err != nil {
		return err
	}
	if path == "-" {
		_, err := a.stdout.Write(text)
		return err
	}
	if isFolder(path) {
		path = filepath.Join(path, name)
	}
	if err := a.uninterrupted(func() error { return createFile(path, text) }); err != nil {
		return err
	}
	return a.print(map[string]string{"file": path}, fmt.Sprintf("Wrote %s.\nNext: add it to your game. Its first lines show how to use it.\n", shell.Word(path)))
}

// isFolder is also true of one that is yet to be made, if it is written as one.
func isFolder(path string) bool {
	if _, name := filepath.Split(path); name == "" {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
