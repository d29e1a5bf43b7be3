// Package shell follows a shell script of tc commands, and runs none of them. Importing it sets tc.ParseScript.
package shell

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/networks/tc"
)

// Limits, which also keep a script's loops and calls from taking long to follow.
const (
	maxScriptBytes = 256 << 10
	maxCommands    = 20_000
	maxCallDepth   = 16
)

var (
	// wrappers run the command that follows them.
	wrappers = []string{"sudo", "doas", "exec", "ip", "nsenter", "docker", "kubectl", "ssh", "adb", "sh", "bash"}
	// instant commands take no time worth counting.
	instant = []string{":", "true", "false", "echo", "printf", "logger", "date", "set", "shift", "trap", "cd", "test", "[", "ip", "ifconfig", "modprobe", "sysctl"}
)

// errExit and errReturn end a script and a function.
var errExit, errReturn = errors.New("exit"), errors.New("return")

// A script follows the commands of a shell script. It runs none of them.
type script struct {
	tc.Rig
	variables       variables
	functions       map[string]*syntax.Stmt
	commands, depth int
	// locals puts back the variables that belong to the functions under way.
	locals []func()
}

func init() { tc.ParseScript = parse }

func parse(text, device string) (tc.Translation, error) {
	if len(text) > maxScriptBytes {
		return tc.Translation{}, fmt.Errorf("a script of tc commands may have %s at most: cut it to those lines", units.FormatSize(maxScriptBytes))
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		return tc.Translation{}, &tc.LineError{Line: int(fault.Pos.Line()), Err: fmt.Errorf("it names tc, but is no shell script (%s): cut it to the tc commands", units.Printable(fault.Text))}
	} else if err != nil {
		return tc.Translation{}, err
	}
	s := &script{variables: variables{}, functions: map[string]*syntax.Stmt{}}
	if err := s.follow(file.Stmts...); err != nil && !errors.Is(err, errExit) && !errors.Is(err, errReturn) {
		return tc.Translation{}, err
	}
	return s.Translate(device)
}

func (s *script) follow(statements ...*syntax.Stmt) error {
	for _, statement := range statements {
		if err := s.statement(statement); err != nil {
			if _, placed := errors.AsType[*tc.LineError](err); placed {
				return err
			}
			return &tc.LineError{Line: int(statement.Pos().Line()), Err: err}
		}
	}
	return nil
}

func (s *script) statement(statement *syntax.Stmt) error {
	s.commands++
	if s.commands > maxCommands || s.depth > maxCallDepth {
		return fmt.Errorf("over the limit of %d commands, or of %d calls within each other: write the steps as events", maxCommands, maxCallDepth)
	}
	if statement.Background {
		return s.passOver(statement)
	}
	switch c := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if len(c.Args) == 0 {
			s.variables.assign(c.Assigns)
			return nil
		}
		return s.call(s.variables.fields(c.Args), int(c.Pos().Line()))
	case *syntax.DeclClause:
		s.declare(c)
	case *syntax.FuncDecl:
		s.functions[c.Name.Value] = c.Body
	case *syntax.Block:
		return s.follow(c.Stmts...)
	case *syntax.BinaryCmd:
		return s.binary(c)
	case *syntax.ForClause:
		return s.forLoop(c)
	case *syntax.WhileClause:
		return s.whileLoop(c)
	default:
		return s.passOver(statement)
	}
	return nil
}

func (s *script) declare(c *syntax.DeclClause) {
	if kind := c.Variant.Value; kind != "export" && kind != "readonly" {
		for _, a := range c.Args {
			if a.Name != nil {
				s.locals = append(s.locals, s.variables.save(a.Name.Value))
			}
		}
	}
	s.variables.assign(c.Args)
}

// binary takes a command to succeed, unless it is a test or tc would refuse it.
func (s *script) binary(c *syntax.BinaryCmd) error {
	if name := s.name(c.X); name == "" && c.X.Cmd != nil && !isBinary(c.X) || name == "[" || name == "test" {
		return s.passOver(c)
	}
	err := s.follow(c.X)
	if c.Op == syntax.AndStmt && err == nil || c.Op == syntax.OrStmt && errors.Is(err, tc.ErrOccupied) {
		return s.follow(c.Y)
	} else if c.Op == syntax.OrStmt || err != nil {
		return err
	}
	return s.passOver(c.Y)
}

func isBinary(statement *syntax.Stmt) bool {
	_, ok := statement.Cmd.(*syntax.BinaryCmd)
	return ok
}

// name is that of a simple command, or empty.
func (s *script) name(statement *syntax.Stmt) string {
	if c, ok := statement.Cmd.(*syntax.CallExpr); ok && len(c.Args) > 0 {
		return s.variables.expand(c.Args[0])
	}
	return ""
}

func (s *script) forLoop(c *syntax.ForClause) error {
	loop, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		return s.passOver(c)
	}
	items := s.variables.fields(loop.Items)
	if len(items) == 0 || strings.ContainsAny(strings.Join(items, ""), "${*") {
		return s.passOver(c)
	}
	for _, item := range items {
		s.variables[loop.Name.Value] = item
		if err := s.follow(c.Do...); err != nil {
			return err
		}
	}
	return nil
}

func (s *script) whileLoop(c *syntax.WhileClause) error {
	if c.Until || len(c.Cond) != 1 || s.name(c.Cond[0]) != "true" && s.name(c.Cond[0]) != ":" {
		return s.passOver(c)
	}
	return cmp.Or(s.Forever(func() error { return s.follow(c.Do...) }), errExit)
}

// passOver leaves out what may or may not run, if that cannot change the network.
func (s *script) passOver(node syntax.Node) (err error) {
	syntax.Walk(node, func(node syntax.Node) bool {
		s.commands++
		switch n := node.(type) {
		case *syntax.Assign:
			s.variables.forget(n)
		case *syntax.CallExpr:
			if words := s.variables.fields(n.Args); s.matters(words) {
				err = errors.New("this depends on what happens when the script runs, and it is only read: keep the tc and sleep commands that apply, outside any if, case or counted loop")
			} else if len(words) > 0 {
				s.noteEffects(words)
			}
		}
		return err == nil
	})
	return err
}

// noteEffects is for a command that is not followed, and yet may change the network.
func (s *script) noteEffects(words []string) {
	s.variables.follow(words)
	has := func(word string) bool { return slices.Contains(words, word) }
	switch name := path.Base(words[0]); {
	case words[0] == "." || name == "source" || name == "eval":
		s.Warn("what %s brings in is not read, so any variable or qdisc that it sets is left out", units.Quote(strings.Join(words, " ")))
	case (name == "ip" || name == "ifconfig") && has("down") && s.InPlace(), name == "nft" && has("drop"),
		strings.HasSuffix(name, "tables") && (has("DROP") || has("REJECT")):
		s.Warn("only tc is read, so what %s drops is left out: for an outage, add an event with loss: 100%%", units.Quote(name))
	}
}

func (s *script) matters(words []string) bool {
	if len(words) == 0 || words[0] == "echo" || words[0] == "printf" {
		return false
	}
	if at := slices.Index(words, "qdisc"); at >= 0 && at+1 < len(words) {
		return slices.Contains([]string{"add", "change", "replace"}, words[at+1]) || s.InPlace() && strings.HasPrefix(words[at+1], "del")
	}
	if body := s.functions[words[0]]; body != nil {
		// Without its name, a function that calls itself is not looked into again.
		delete(s.functions, words[0])
		defer func() { s.functions[words[0]] = body }()
		return s.commands > maxCommands || s.passOver(body) != nil
	}
	return words[0] == "break" || words[0] == "continue" || words[0] == "sleep" && s.InPlace()
}

func (s *script) call(words []string, line int) error {
	for len(words) > 0 && (words[0] == "$" || words[0] == "sudo") { // a prompt may have been pasted too
		words = words[1:]
	}
	if len(words) == 0 {
		return nil
	}
	if body := s.functions[words[0]]; body != nil {
		return s.callFunction(body, words[1:])
	}
	if at := findTC(words); at >= 0 {
		return s.Command(words[:at], words[at+1:])
	}
	s.noteEffects(words)
	name := words[0]
	if path.IsAbs(name) {
		name = path.Base(name)
	}
	switch {
	case name == "netem":
		return s.Netem(words[1:])
	case name == "sleep" && !slices.Contains(words, "infinity"):
		return s.Sleep(words[1:])
	case name == "exit":
		return errExit
	case name == "return":
		return errReturn
	case slices.Contains(instant, name):
		return nil
	case s.matters(words):
		return fmt.Errorf("%s is not understood here: keep the tc and sleep commands that apply", units.Quote(words[0]))
	}
	return s.Untimed(&tc.LineError{Line: line, Err: fmt.Errorf("there is no telling how long %s takes, and so when the network changes: put a sleep in its place", units.Quote(words[0]))})
}

func (s *script) callFunction(body *syntax.Stmt, arguments []string) error {
	s.depth++
	outer := len(s.locals)
	for _, name := range parameters {
		s.locals = append(s.locals, s.variables.save(name))
	}
	s.variables.pass(arguments)
	err := s.follow(body)
	for _, restore := range slices.Backward(s.locals[outer:]) {
		restore()
	}
	s.locals = s.locals[:outer]
	s.depth--
	if errors.Is(err, errReturn) {
		return nil
	}
	return err
}

// findTC returns the place of tc among the words of a command that runs it, or -1.
func findTC(words []string) int {
	at := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "tc" })
	unknown := strings.HasPrefix(words[0], "$")
	switch {
	case at < 0 && unknown && slices.Index(words, "qdisc") == 1: // as after TC=$(which tc)
		return 0
	case at == 0 || unknown || slices.Contains(wrappers, words[0]):
		return at
	}
	return -1
}
