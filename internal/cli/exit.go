package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// The exit codes.
const (
	exitPass       = 0
	exitError      = 1
	exitBadInput   = 2
	exitInvalid    = 3
	exitFail       = 99
	exitInterrupt  = 130
	exitTerminated = 143
)

// A codedError ends the command with an exit code of its own.
type codedError struct {
	code int
	// err is nil when the output has said all there is to say.
	err error
}

func (e codedError) Unwrap() error { return e.err }

func (e codedError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

// exitCode ends a command with code and no message. For 0 it gives nil.
func exitCode(code int) error {
	if code == exitPass {
		return nil
	}
	return codedError{code: code}
}

// withExit gives err an exit code. It leaves nil as it is.
func withExit(code int, err error) error {
	if err == nil {
		return nil
	}
	return codedError{code, err}
}

// badInput marks err as a fault in the flags, the profile or an input file.
func badInput(err error) error { return withExit(exitBadInput, err) }

// finish reports how the command ended, and returns the exit code.
func (a *app) finish(ctx context.Context, err error) int {
	code := exitPass
	if coded, ok := errors.AsType[codedError](err); ok {
		code = coded.code
	} else if err != nil {
		code = exitError
	}
	if lost := a.stdout.failure(); lost != nil {
		code = exitError
		if !errors.Is(err, lost) {
			err = errors.Join(err, fmt.Errorf("the output is incomplete: %w", lost))
		}
	}
	if ctx.Err() != nil {
		code = exitInterrupt
		if errors.Is(context.Cause(ctx), errTerminated) {
			code = exitTerminated
		}
		if errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx)) {
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		a.report(err, code)
	}
	return code
}

func (a *app) report(err error, code int) {
	message := strings.TrimSpace(err.Error())
	if message == "" {
		return
	}
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = units.Printable(strings.ReplaceAll(line, "\t", "  "))
	}
	fmt.Fprintf(a.stderr, "%s %s\n", a.stderr.label("error:", red), strings.Join(lines, "\n       "))
	if a.json && !a.stdout.used() {
		_ = a.printJSON(struct { // the message is on standard error if this fails
			Error    string `json:"error"`
			ExitCode int    `json:"exit_code"`
		}{message, code})
	}
}
