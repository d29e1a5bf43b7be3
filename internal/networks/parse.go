package networks

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
	"github.com/loadbot-project/loadbot/internal/networks/recording"
	"github.com/loadbot-project/loadbot/internal/networks/tc"
)

// Parse makes a network from one line of text. In order of precedence, that
// is a name in the scope, a preset, a mapping such as "{rtt: 80ms}", the
// arguments of tc's netem or a whole tc command, Unreal's "Net PktLag=100", or
// the path of a recording.
func Parse(spec string, scope Scope) (*Network, error) {
	spec = strings.TrimSpace(spec)
	switch {
	case spec == "":
		return nil, errors.New("the network is empty: name one, such as perfect or broadband")
	case len(spec) > maxSpecBytes:
		return nil, fmt.Errorf("the network's description is over the limit of %s", units.FormatSize(maxSpecBytes))
	case slices.Contains(scope.Names, spec):
		return scope.Lookup(spec)
	}
	if preset, ok := PresetNamed(spec); ok {
		return parseMapping(preset.spec, scope)
	}
	switch {
	case !scope.NoFiles && isFile(config.InDir(scope.Dir, spec)):
	case strings.HasPrefix(spec, "{"):
		return parseMapping(spec, scope)
	case scope.NoFiles && tc.IsScript(spec):
		return nil, errNoFiles
	case tc.IsCommand(spec):
		return parseCommand(tc.Parse, spec, scope)
	case recording.IsUnrealCommand(spec):
		return parseCommand(recording.ParseUnrealCommand, spec, scope)
	case strings.Contains(spec, ": "):
		return parseMapping("{"+spec+"}", scope)
	case !strings.ContainsAny(spec, `./\`) || strings.ContainsAny(spec, "=%"):
		return nil, unknownNetwork(spec, scope)
	}
	n, err := fromMapping(config.Block(config.Bare(spec).As("recording")), scope)
	return n, errors.Unwrap(err) // without a key that the user did not write
}

var errNoFiles = errors.New("a file or a script cannot be used here: put it under networks in the profile, and give its name")

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// maxSpecBytes is as much as a whole profile may hold.
const maxSpecBytes = 256 << 10

func parseMapping(text string, scope Scope) (*Network, error) {
	var found config.Faults
	mapping := syntax.ParseYAML("", []byte(text), maxSpecBytes, &found)
	if len(found) > 0 {
		return nil, found[0].Err
	}
	if mapping.Kind != config.Map {
		return nil, errors.New(`expected a mapping, such as "{rtt: 80ms, up: {loss: 3%}}"`)
	}
	return fromMapping(mapping, scope)
}

// fromMapping gives only the first fault, after its key.
func fromMapping(mapping *config.Value, scope Scope) (*Network, error) {
	n, found := Decode(mapping, "", scope)
	switch {
	case n != nil:
		return n, nil
	case found[0].Key == "":
		return nil, found[0].Err
	}
	return nil, fmt.Errorf("%s: %w", units.Printable(found[0].Key), found[0].Err)
}

// parseCommand reads a line that is meant for tc or for Unreal's console.
func parseCommand(translate func(string) (tc.Translation, error), command string, scope Scope) (*Network, error) {
	t, err := translate(command)
	if err != nil {
		return nil, err
	}
	n, err := fromMapping(t.Mapping(), scope)
	if err != nil {
		return nil, fmt.Errorf("netem: %w", err)
	}
	n.notes, n.warnings = t.Notes, t.Warnings
	return n, nil
}

func unknownNetwork(spec string, scope Scope) error {
	if strings.ContainsAny(spec, "=%") {
		return fmt.Errorf(`unknown network %s: write settings as "{rtt: 80ms, loss: 1%%}" or "netem delay 40ms loss 1%%"`, units.Quote(spec))
	}
	names := slices.Clone(scope.Names)
	for _, p := range presets {
		names = append(names, p.Name)
	}
	return fmt.Errorf("unknown network %s: %s", units.Quote(spec), units.Suggest(spec, names))
}
