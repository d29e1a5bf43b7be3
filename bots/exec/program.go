package exec

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// A program is a checked command line, and how to read what it prints. No shell reads it.
type program struct {
	path, dir string
	// inherited is part of loadbot's own environment, and settings are the profile's NAME=VALUE.
	arguments, inherited, settings []string
	vars                           values
	placeholders                   []string
	stopTimeout                    time.Duration
	patterns                       []pattern
	// log is the file to read beside its output, or "", and logKey the option that names it.
	log, logKey string
	// home is nil unless each process has one of its own.
	home *skeleton
}

// newProgram checks the command under this key of the options.
func (g *game) newProgram(key string, command []string, o options, dir string, placeholders []string) (_ *program, err error) {
	p := &program{dir: dir, arguments: command[1:], stopTimeout: o.StopTimeout}
	if p.patterns, err = g.catalogue.compilePatterns(o.Preset, o.Patterns); err != nil {
		return nil, err
	}
	if p.vars, err = varValues(o.Vars); err != nil {
		return nil, fmt.Errorf("options.vars: %w", err)
	}
	p.placeholders = slices.Concat(placeholders, slices.Sorted(maps.Keys(p.vars)))
	if err := p.setEnvironment(o.Env); err != nil {
		return nil, fmt.Errorf("options.env: %w", err)
	}
	if p.path, err = findProgram(p.vars.expand(command[0]), dir); err == nil {
		err = checkPlaceholders(placeholdersIn(p.arguments...), p.placeholders)
	}
	if err != nil {
		return nil, fmt.Errorf("options.%s: %w", key, err)
	}
	if o.Home != "" {
		if p.home, err = readSkeleton(p.resolve(o.Home), slices.Concat(p.placeholders, ofOthers(p.placeholders))); err != nil {
			return nil, fmt.Errorf("options.home: %w", err)
		}
	}
	return p, nil
}

// resolve fills in the vars of a path, and has it start from the profile's folder.
func (p *program) resolve(path string) string {
	if path = p.vars.expand(path); filepath.IsAbs(path) || strings.HasPrefix(path, "{"+home+"}") {
		return path
	}
	return filepath.Join(p.dir, path)
}

// ofOthers lists the placeholders that only a client has, for a server's, and the other way round.
func ofOthers(own []string) []string {
	return slices.DeleteFunc(slices.Concat(clientPlaceholders, serverPlaceholders), func(name string) bool { return slices.Contains(own, name) })
}

// isForOthers reports whether a text has a placeholder that only another kind of program has.
func (p *program) isForOthers(text string) bool {
	others := ofOthers(p.placeholders)
	return slices.ContainsFunc(placeholdersIn(text), func(name string) bool {
		return slices.Contains(others, name) || isLogin(name) && slices.Contains(others, botNumber)
	})
}

// skeleton returns what its home is a copy of: nothing for one that has {home} without options.home, and nil for one that has no home.
func (p *program) skeleton() *skeleton {
	if _, used := p.uses([]string{home}); used && p.home == nil {
		return &skeleton{}
	}
	return p.home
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

// setEnvironment adds the profile's entries to the few that every child gets.
func (p *program) setEnvironment(entries []string) error {
	var names []string
	for _, entry := range entries {
		switch {
		case !variablePattern.MatchString(entry):
			return fmt.Errorf("%s is neither NAME nor NAME=VALUE", units.Quote(entry))
		case p.isForOthers(entry):
		case strings.Contains(entry, "="):
			p.settings = append(p.settings, entry)
		default:
			names = append(names, entry)
		}
	}
	// Its output is a terminal, on which it should neither colour nor redraw.
	p.inherited = append([]string{"TERM=dumb"}, child.Env(names...)...)
	// Other words in braces may be a value's own, as in a log format.
	vars := slices.DeleteFunc(placeholdersIn(p.settings...), func(name string) bool { return !strings.HasPrefix(name, varPrefix) })
	return checkPlaceholders(vars, p.placeholders)
}

// uses finds one of these placeholders in the program's arguments, settings or log.
func (p *program) uses(placeholders []string) (name string, used bool) {
	for _, name := range placeholdersIn(slices.Concat(p.arguments, p.settings, []string{p.log})...) {
		if slices.Contains(placeholders, name) {
			return name, true
		}
	}
	return "", false
}

// describe tells the plan of the program, whose words and env are as the options give them.
func (p *program) describe(words, env []string) participant.Command {
	command := participant.Command{Env: env}
	for _, word := range words {
		command.Words = append(command.Words, p.vars.expand(word))
	}
	return command
}

// name is how notes call the program.
func (p *program) name() string { return units.Printable(filepath.Base(p.path)) }

// command fills in the values, which must include the program's vars.
func (p *program) command(v values) *exec.Cmd {
	cmd := exec.Command(p.path)
	for _, argument := range p.arguments {
		cmd.Args = append(cmd.Args, v.expand(argument))
	}
	cmd.Dir, cmd.Env = p.dir, slices.Clone(p.inherited)
	if path, own := v[home]; own {
		cmd.Env = append(cmd.Env, "HOME="+path)
		if runtime.GOOS == "windows" {
			cmd.Env = append(cmd.Env, "USERPROFILE="+path)
		}
	}
	for _, setting := range p.settings {
		cmd.Env = append(cmd.Env, v.expand(setting))
	}
	for _, name := range slices.Sorted(maps.Keys(v)) {
		cmd.Env = append(cmd.Env, variable(name)+"="+v[name])
	}
	return cmd
}

func (p *program) hasPatternFor(m *declared) bool {
	return slices.ContainsFunc(p.patterns, func(pt pattern) bool { return pt.metric == m })
}
