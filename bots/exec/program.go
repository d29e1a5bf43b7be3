package exec

import (
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A placeholder is a value that a program is given, both in its arguments and
// in its environment.
type placeholder struct{ name, variable string }

var (
	address = placeholder{"{address}", "LOADBOT_ADDRESS"}
	host    = placeholder{"{host}", "LOADBOT_HOST"}
	port    = placeholder{"{port}", "LOADBOT_PORT"}
	number  = placeholder{"{bot}", "LOADBOT_BOT"}
	seed    = placeholder{"{seed}", "LOADBOT_BOT_SEED"}

	addressPlaceholders = []placeholder{address, host, port}
	clientPlaceholders  = []placeholder{address, host, port, number, seed}
)

// placeholderPattern also takes in ${shell} and {{escaped}}, to tell them apart.
var placeholderPattern = regexp.MustCompile(`\{\{\w+\}\}|\$\{\w+\}|\{[A-Za-z]\w*\}|\$LOADBOT_\w+`)

func (p placeholder) isSpelt(text string) bool {
	return text == p.name || text == "$"+p.variable || text == "${"+p.variable+"}"
}

type values map[placeholder]string

func addressValues(at netip.AddrPort) values {
	return values{address: at.String(), host: at.Addr().String(), port: strconv.Itoa(int(at.Port()))}
}

func (v values) expand(argument string) string {
	return placeholderPattern.ReplaceAllStringFunc(argument, func(text string) string {
		if strings.HasPrefix(text, "{{") {
			return text[1 : len(text)-1]
		}
		for p, value := range v {
			if p.isSpelt(text) {
				return value
			}
		}
		return text
	})
}

// A program is a checked command line. No shell reads it.
type program struct {
	path, dir      string
	arguments, env []string
}

func newProgram(command []string, dir string, env []string, known []placeholder) (*program, error) {
	path, err := findProgram(command[0], dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, p := range known {
		names = append(names, p.name)
	}
	for _, argument := range command[1:] {
		for _, text := range placeholderPattern.FindAllString(argument, -1) {
			if text[0] == '{' && text[1] != '{' && !slices.Contains(names, text) {
				return nil, fmt.Errorf("unknown placeholder %s: %s (for the text itself, write {%[1]s})", text, units.Suggest(text, names))
			}
		}
	}
	return &program{path: path, dir: dir, arguments: command[1:], env: env}, nil
}

// findProgram looks for a bare name on the PATH, and for a path in dir.
func findProgram(name, dir string) (string, error) {
	path := name
	bare := filepath.Base(name) == name
	if !bare && !filepath.IsAbs(name) {
		var err error
		if path, err = filepath.Abs(filepath.Join(dir, name)); err != nil {
			return "", err
		}
	}
	found, err := exec.LookPath(path)
	switch {
	case err == nil:
		return found, nil
	case strings.ContainsAny(name, " \t"):
		return "", fmt.Errorf("there is no program %s: list the program and each argument apart, as in [./client, --headless]", units.Quote(name))
	case bare:
		return "", fmt.Errorf("there is no program %s on the PATH: for one beside the profile, write %s", units.Quote(name), units.Quote("./"+name))
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return "", fmt.Errorf("cannot run %s: %w", units.Printable(path), err)
}

var variablePattern = regexp.MustCompile(`^[^=\s]+(=|$)`)

// environment adds the profile's entries to the few that every child gets.
func environment(entries []string) ([]string, error) {
	var names, settings []string
	for _, entry := range entries {
		switch {
		case !variablePattern.MatchString(entry):
			return nil, fmt.Errorf("%s is neither NAME nor NAME=VALUE", units.Quote(entry))
		case strings.Contains(entry, "="):
			settings = append(settings, entry)
		default:
			names = append(names, entry)
		}
	}
	return append(child.Env(names...), settings...), nil
}

func (p *program) command(v values) *exec.Cmd {
	cmd := exec.Command(p.path)
	for _, argument := range p.arguments {
		cmd.Args = append(cmd.Args, v.expand(argument))
	}
	cmd.Dir, cmd.Env = p.dir, slices.Clone(p.env)
	for name, value := range v {
		cmd.Env = append(cmd.Env, name.variable+"="+value)
	}
	return cmd
}

// ending tells how a process that has exited ended.
func ending(process *child.Process) string {
	if err := process.Err(); err != nil {
		return err.Error()
	}
	return "exit status 0"
}
