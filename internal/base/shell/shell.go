// Package shell builds command lines for a POSIX shell.
package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Command is a command line without its subcommand. Each string is one word, quoted if need be.
type Command struct {
	Program string   `json:"program"`
	Args    []string `json:"args,omitempty"`
	Flags   []Flag   `json:"flags,omitempty"`
	// Folder is the one from which its paths hold. Line leaves it out.
	Folder string `json:"folder,omitempty"`
}

// A Flag is a long flag. A switch has no Value.
type Flag struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// Without returns the command less the named flags.
func (c Command) Without(names ...string) Command {
	c.Flags = slices.DeleteFunc(slices.Clone(c.Flags), func(f Flag) bool { return slices.Contains(names, f.Name) })
	return c
}

// With returns the command with a flag at its end, in place of any of that name.
func (c Command) With(name, value string) Command {
	c = c.Without(name)
	c.Flags = append(c.Flags, Flag{name, value})
	return c
}

// Line writes the command for one of the program's subcommands.
func (c Command) Line(subcommand string) string {
	words := append([]string{c.Program, subcommand}, c.Args...)
	for _, f := range c.Flags {
		words = append(words, strings.TrimSuffix("--"+f.Name+" "+f.Value, " "))
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:@+,=-]+$`)

// Word writes text so that a shell takes it for one word.
func Word(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(units.Printable(text), "'", `'\''`) + "'"
}

// Path is Word for a path, which must not be taken for a flag.
func Path(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return Word(path)
}

// Absolute is Word for a path that must hold from any folder. One in the home
// folder begins with ~, so that a shared report does not give the user's name.
func Absolute(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return Path(path)
	}
	home, _ := os.UserHomeDir() // Without one, Rel fails.
	if inHome, err := filepath.Rel(home, absolute); err == nil && filepath.IsLocal(inHome) {
		return strings.TrimSuffix("~/"+Word(filepath.ToSlash(inHome)), "/.")
	}
	return Word(absolute)
}
