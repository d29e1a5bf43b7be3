package pluginhost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	pluginrunner "github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
)

// timeouts says how long a plugin has for each thing.
type timeouts struct{ start, prepare, plan time.Duration }

var defaultTimeouts = timeouts{start: 4 * time.Second, prepare: 30 * time.Second, plan: 5 * time.Second}

const (
	answerBytesMax = 16 << 20
	// shutdownGrace is for a Go plugin to return from Serve, and signalGrace
	// for any plugin to heed SIGTERM.
	shutdownGrace = 200 * time.Millisecond
	signalGrace   = time.Second
	// outputLag is how long after an error the plugin's output, which comes
	// another way, may take to arrive with the traceback.
	outputLag = 250 * time.Millisecond
)

// A process is a running plugin.
type process struct {
	name    string
	runner  *runner
	client  *plugin.Client
	service *behaviour.Client
	offers  []behaviour.Description
}

// startProcess starts the plugin that serves b, and asks what it offers.
func startProcess(ctx context.Context, b Behaviour, log io.Writer, limits timeouts) (*process, error) {
	command, name := b.Command, "plugin "+child.Excerpt(strings.Join(b.Command, " "))
	if len(command) == 0 {
		self, err := os.Executable()
		if err != nil {
			return nil, fmt.Errorf("find loadbot's own program, for process: true: %w", err)
		}
		// We know this one to be a plugin, so a slow start is only a busy machine.
		command, name, limits.start = []string{self, selfCommand}, "plugin of built-in behaviours", limits.prepare
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.start, fmt.Errorf("is not a loadbot plugin, or starts too slowly: "+
		"it did not shake hands and answer within %v", limits.start))
	defer cancel()

	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = b.Dir, child.Env(b.Env...)
	p := &process{name: name, runner: &runner{starting: ctx, cmd: cmd, output: newOutput(name, log)}}
	if err := p.connect(ctx); err != nil {
		p.stop(0)
		return nil, fmt.Errorf("%s %w%s", name, err, p.runner.output.quoteTail())
	}
	return p, nil
}

func (p *process) connect(ctx context.Context) error {
	var socketDir string
	// A connection outlasts its socket's name, so the folder can go at once,
	// and is not left behind even if loadbot is killed.
	defer func() { _ = os.RemoveAll(socketDir) }()

	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  behaviour.Handshake,
		Plugins:          behaviour.ClientPlugins(),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       p.runner.output.stderr(),
		SyncStderr:       p.runner.output.stderr(),
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot()},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(answerBytesMax)), grpc.WithIdleTimeout(0),
			grpc.WithStaticStreamWindowSize(behaviour.Window), grpc.WithStaticConnWindowSize(behaviour.Window),
		},
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, dir string) (pluginrunner.Runner, error) {
			socketDir = dir
			p.runner.cmd.Env = append(p.runner.cmd.Env, spec.Env...)
			return p.runner, nil
		},
	})
	if _, err := p.client.Start(); err != nil {
		return err
	}

	// go-plugin connects with no deadline, but gives up when the plugin dies.
	defer context.AfterFunc(ctx, p.runner.process.Kill)()
	var response *pb.DescribeResponse
	var err error
	if p.service, err = behaviour.Dispense(p.client); err == nil {
		response, err = p.service.Describe(ctx, &pb.DescribeRequest{})
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case status.Code(err) == codes.Unimplemented:
		return fmt.Errorf("is not a loadbot plugin: it does not serve %s", pb.BehaviourService_ServiceDesc.ServiceName)
	case err != nil:
		return fmt.Errorf("did not describe itself: %s", statusMessage(err))
	}
	if p.offers, err = behaviour.DecodeDescriptions(response); err != nil {
		return fmt.Errorf("describes itself wrongly: %w", err)
	}
	return nil
}

// socketRoot avoids a temporary folder so deep that a socket's path in it
// would pass the limit of about 100 bytes.
func socketRoot() string {
	if dir := os.TempDir(); runtime.GOOS == "windows" || len(dir) < 50 {
		return dir
	}
	return "/tmp"
}

// offer finds the named behaviour. A plugin's only one needs no name.
func (p *process) offer(name string) (behaviour.Description, error) {
	switch i, err := find(name, p.offers); {
	case err == nil:
		return p.offers[i], nil
	case name != "":
		p.stop(signalGrace) // so that all of its output is in
		return behaviour.Description{}, fmt.Errorf("%s has no behaviour %s: %w%s", p.name, units.Quote(name), err, p.runner.output.quoteTail())
	case len(p.offers) > 1:
		return behaviour.Description{}, fmt.Errorf("%s has several behaviours, so give a name: %w", p.name, err)
	}
	return p.offers[0], nil
}

// prepare sets the offer up as the plugin's group with this number.
func (p *process) prepare(ctx context.Context, group int, offer behaviour.Description, cfg Config, wait time.Duration) error {
	b := cfg.Behaviours[group]
	b.Name = offer.Name
	params, err := behaviour.EncodeParams(offer.Params, b.Params, cfg.Tick)
	if err != nil {
		return b.refused(err)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	response, err := p.service.Prepare(ctx, &pb.PrepareRequest{
		Group: uint32(group), Behaviour: offer.Name,
		Schema: behaviour.EncodeSchema(b.Schema), Params: params, TickNs: int64(cfg.Tick),
	})
	switch {
	case err != nil:
		return at(b.Pos, p.explain(err, wait))
	case response.Refusal == "":
		return nil
	}
	err = errors.New(child.Excerpt(response.Refusal))
	if response.Param != "" {
		err = behaviour.Under(response.Param, err)
	}
	return b.refused(err)
}

// explain tells why a call with this deadline failed.
func (p *process) explain(err error, deadline time.Duration) error {
	switch status.Code(err) {
	case codes.DeadlineExceeded:
		return fmt.Errorf("%s hung: it did not answer within %v%s", p.name, deadline, p.runner.output.quoteTail())
	case codes.Unavailable:
		// A dying process closes its socket a moment before it is seen to exit.
		if chans.ClosesWithin(p.runner.exited, 2*signalGrace) {
			return p.crashError()
		}
	default:
		time.Sleep(outputLag)
	}
	return fmt.Errorf("%s failed: %s%s", p.name, statusMessage(err), p.runner.output.quoteTail())
}

// isTooLarge tells an answer over our limit from a question over the plugin's,
// which has the same code.
func isTooLarge(err error) bool {
	return status.Code(err) == codes.ResourceExhausted && strings.Contains(err.Error(), strconv.Itoa(answerBytesMax))
}

// crashError tells how a plugin ended that should still be running.
func (p *process) crashError() error {
	return fmt.Errorf("%s crashed (%s)%s", p.name, p.runner.ending(), p.runner.output.quoteTail())
}

// statusMessage is a gRPC error without its jargon.
func statusMessage(err error) string { return child.Excerpt(status.Convert(err).Message()) }

// stop ends the plugin, which may be frozen, and waits for it.
func (p *process) stop(grace time.Duration) {
	if p.runner.process == nil {
		return
	}
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		p.client.Kill() // asks politely, and blocks for as long as the plugin is frozen
	}()
	chans.ClosesWithin(p.runner.exited, min(grace, shutdownGrace))
	p.runner.process.Stop(grace)
	<-p.runner.exited
	<-closed
}

// Describe starts a plugin, asks what it offers, and ends it.
func Describe(ctx context.Context, command, env []string, log io.Writer) ([]behaviour.Description, error) {
	p, err := startProcess(ctx, Behaviour{Command: command, Env: env}, log, defaultTimeouts)
	if err != nil {
		return nil, err
	}
	p.stop(signalGrace)
	return p.offers, nil
}
