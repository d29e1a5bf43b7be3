// Package cli is loadbot's command line.
//
// Each command is a file with a constructor that takes the app. The frame
// around them owns what they share: streams, signals and exit codes.
package cli

import (
	"context"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/report"
)

// Streams stands for a process's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// An app is what every command is given.
type app struct {
	drivers []driver.Driver
	// args is the command line, without the program's name.
	args []string
	// cmd is the command that is running, once its line has been accepted.
	cmd            *cobra.Command
	stdin          io.Reader
	stdout, stderr *stream

	json, quiet, verbose bool
	// out is the folder of --out, for the commands that have that flag.
	out string
	// ownsOut says that the command needs its files there to itself, and outLock sees to that.
	ownsOut bool
	outLock report.Lock
	// packed says that a shard's result goes to a pod's log.
	packed bool

	// saving is held while files are being replaced.
	saving sync.Mutex
}

func newApp(args []string, streams Streams, drivers []driver.Driver) *app {
	return &app{drivers: drivers, args: args, stdin: streams.In, stdout: newStream(streams.Out), stderr: newStream(streams.Err)}
}

// Main runs the process's command line, and returns its exit code.
func Main(drivers []driver.Driver) int {
	a := newApp(os.Args[1:], Streams{os.Stdin, os.Stdout, os.Stderr}, drivers)
	ctx, stop := a.watchSignals()
	defer stop()
	return a.execute(ctx)
}

// Run runs one command line, and returns its exit code. Cancelling ctx acts as
// Ctrl-C does.
func Run(ctx context.Context, args []string, streams Streams, drivers []driver.Driver) int {
	return newApp(args, streams, drivers).execute(ctx)
}

func (a *app) execute(ctx context.Context) int {
	defer a.outLock.Release()
	cmd, err := newRootCommand(a).ExecuteContextC(ctx)
	if err != nil && a.cmd == nil {
		// Cobra refused the command line, perhaps before it came to --json.
		a.json = a.json || hasJSONFlag(a.args)
		err = badInput(usageError(cmd, err))
	}
	return a.finish(ctx, err)
}

// given reports whether the command line has a flag.
func (a *app) given(flag string) bool { return a.cmd.Flags().Changed(flag) }

// typed is the value of a flag, as text.
func (a *app) typed(flag string) string { return a.cmd.Flags().Lookup(flag).Value.String() }

// uninterrupted calls save. A second Ctrl-C waits a moment for it to return,
// so that it leaves no file half made.
func (a *app) uninterrupted(save func() error) error {
	a.saving.Lock()
	defer a.saving.Unlock()
	return save()
}
