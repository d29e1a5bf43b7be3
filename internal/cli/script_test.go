package cli_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/loadbot-project/loadbot"
)

// TestMain puts the test binary on PATH as loadbot.
func TestMain(m *testing.M) {
	// By default, a program built with -race sleeps for a second as it exits.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"loadbot": func() { loadbot.Main() }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "is-json": isJSON},
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", os.Getenv("GORACE"))
			return nil
		},
	})
}

// exits is "exits CODE PROGRAM ARGUMENT...".
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGUMENT...")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// isJSON is "is-json FILE...": each holds one JSON document and nothing else.
func isJSON(ts *testscript.TestScript, negated bool, files []string) {
	for _, file := range files {
		if json.Valid([]byte(ts.ReadFile(file))) == negated {
			ts.Fatalf("is-json is %v for: %s", negated, strings.TrimSpace(ts.ReadFile(file)))
		}
	}
}
