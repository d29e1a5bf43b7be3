package behaviour

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/config"
)

// StartPlugin starts a plugin and asks what it offers. Importing package process
// sets it, so that a test whose behaviours are built in need not link gRPC.
var StartPlugin = func(context.Context, PluginSpec) (Plugin, error) {
	return nil, errors.New(`a behaviour in another process needs one more import: _ "github.com/loadbot-project/loadbot/loadbottest/plugins"`)
}

// A PluginSpec says how to start a plugin.
type PluginSpec struct {
	// Command is empty for this program, which then serves the built-in behaviours.
	Command []string
	Dir     string
	// Env names further variables that the plugin may see.
	Env []string
	// Log, unless nil, takes all that the plugin prints.
	Log      io.Writer
	Timeouts Timeouts
}

// Timeouts says how long a plugin has for each thing.
type Timeouts struct{ Start, Prepare, Plan time.Duration }

// A Plugin is a running process that serves behaviours. Its errors name it.
type Plugin interface {
	// Name is how messages refer to it.
	Name() string
	Offers() []Description
	// Prepare sets an offer up as the group with this number. A refusal is the
	// fault of the parameters, and an error that of the plugin.
	Prepare(ctx context.Context, group int, offer Description, schema play.Schema, params *config.Value, tick time.Duration) (refusal, err error)
	// Plan exchanges package batch's bytes. It reuses the response's memory.
	Plan(ctx context.Context, request []byte, response *[]byte) error
	// Exited is closed when the process has ended, and Crash then tells how.
	Exited() <-chan struct{}
	Crash() error
	// Stop ends the plugin, which may be frozen, and waits for it.
	Stop()
	// QuoteOutput returns the end of what it has printed, to follow a message.
	QuoteOutput() string
}

// AnswerBytesMax bounds a plugin's answer to one call.
const AnswerBytesMax = 16 << 20

// ErrAnswerTooLarge is Plan's error for an answer past that.
var ErrAnswerTooLarge = errors.New("the answer is too large")
