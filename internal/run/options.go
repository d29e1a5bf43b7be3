package run

import (
	"io"
	"runtime"
	"time"

	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// Options says how to run a Test. None of it changes a simulated figure, and
// the zero value is ready to use.
type Options struct {
	// Version is loadbot's, for the result.
	Version string
	// Workers is how many cores to use. At 0, it is all of them.
	Workers int
	Shard   result.Shard
	// StartAt is when a run on the real clock begins, once all is set up.
	StartAt time.Time
	// AbortOnFail stops the run as soon as a rule can no longer hold.
	AbortOnFail bool
	// Progress is called a few times a second, from the goroutine that called Run.
	Progress func(record.Progress)
	// Interim are given the result so far, in order and from the goroutine that called Run: before
	// anything is started, and then about once a second. On the real clock, the bots do not wait for them.
	Interim []func(*Interim)
	// Warn takes a warning that should not wait for the result, which holds it too.
	Warn     func(string)
	Profiler *probe.Profiler
	Live     host.Monitor
	// PluginLog takes what plugins print.
	PluginLog io.Writer
	Logs      *Logs
	// Record keeps the stories of the worst bots in the result, unless a replay is sure to tell them.
	Record bool
	// Tap, unless nil, is asked for each bot's tap, which may be nil.
	Tap func(bot int) path.Tap
	// Control, unless nil, steers the run.
	Control *Control

	plugins *pluginhost.Pool
}

// KeepPlugins lets the runs that have these options hand their plugins on, until stop is called.
func (o *Options) KeepPlugins() (stop func()) {
	o.plugins = new(pluginhost.Pool)
	return o.plugins.Close
}

func (o Options) workers() int {
	if o.Workers > 0 {
		return o.Workers
	}
	return runtime.GOMAXPROCS(0)
}

// A SetupError is a mistake of the user's that only showed when the run was
// set up, such as a plugin that is missing. No bot has started.
type SetupError struct{ Err error }

func (e *SetupError) Error() string { return e.Err.Error() }

func (e *SetupError) Unwrap() error { return e.Err }

// ErrTooManyBots is in the error of a run for which the machine has too few sockets.
var ErrTooManyBots = path.ErrTooManyBots
