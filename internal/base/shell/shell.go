// Package shell builds command lines for a POSIX shell.
package shell

import (
	"slices"
	"strings"
)

// A Command is a command line without its subcommand. Each string is one word, quoted if need be.
type Command struct {
	Program string   `json:"program"`
	Args    []string `json:"args,omitempty"`
	Flags   []Flag   `json:"flags,omitempty"`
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
