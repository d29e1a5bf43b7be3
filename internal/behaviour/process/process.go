// Package process starts plugins and talks to them. Importing it sets behaviour.StartPlugin.
package process

import (
	"context"
	"errors"
	"fmt"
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

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
	"github.com/loadbot-project/loadbot/internal/behaviour/protocol"
	"github.com/loadbot-project/loadbot/internal/config"
)

func init() { behaviour.StartPlugin = start }

const (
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
	name     string
	timeouts behaviour.Timeouts
	runner   *runner
	client   *plugin.Client
	service  *protocol.Client
	offers   []behaviour.Description
}

func start(ctx context.Context, spec behaviour.PluginSpec) (behaviour.Plugin, error) {
	limits := spec.Timeouts
	command, name := spec.Command, "plugin "+child.Excerpt(strings.Join(spec.Command, " "))
	if len(command) == 0 {
		self, err := os.Executable()
		if err != nil {
			return nil, fmt.Errorf("find loadbot's own program, for process: true: %w", err)
		}
		command, name = []string{self, selfCommand}, "plugin of built-in behaviours"
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Start, fmt.Errorf("is not a loadbot plugin, or starts too slowly: "+
		"it did not shake hands and answer within %v", limits.Start))
	defer cancel()

	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = spec.Dir, child.Env(spec.Env...)
	p := &process{name: name, timeouts: limits, runner: &runner{starting: ctx, cmd: cmd, output: newOutput(name, spec.Log)}}
	if err := p.connect(ctx); err != nil {
		p.stop(0)
		return nil, fmt.Errorf("%s %w%s", name, err, p.QuoteOutput())
	}
	return p, nil
}

func (p *process) connect(ctx context.Context) error {
	var socketDir string
	// A connection outlasts its socket's name, so the folder can go at once,
	// and is not left behind even if loadbot is killed.
	defer func() { _ = os.RemoveAll(socketDir) }()

	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  protocol.Handshake,
		Plugins:          protocol.ClientPlugins(),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       p.runner.output.stderr(),
		SyncStderr:       p.runner.output.stderr(),
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot()},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(behaviour.AnswerBytesMax)), grpc.WithIdleTimeout(0),
			grpc.WithStaticStreamWindowSize(protocol.Window), grpc.WithStaticConnWindowSize(protocol.Window),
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
	if p.service, err = protocol.Dispense(p.client); err == nil {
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
	if p.offers, err = protocol.DecodeDescriptions(response); err != nil {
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

func (p *process) Name() string                    { return p.name }
func (p *process) Offers() []behaviour.Description { return p.offers }
func (p *process) Exited() <-chan struct{}         { return p.runner.exited }
func (p *process) QuoteOutput() string             { return p.runner.output.quoteTail() }
func (p *process) Stop()                           { p.stop(signalGrace) }

func (p *process) Prepare(ctx context.Context, group int, offer behaviour.Description, schema play.Schema, given *config.Value, tick time.Duration) (refusal, err error) {
	params, refusal := protocol.EncodeParams(offer.Params, given, tick)
	if refusal != nil {
		return refusal, nil
	}
	ctx, cancel := context.WithTimeout(ctx, p.timeouts.Prepare)
	defer cancel()
	response, err := p.service.Prepare(ctx, &pb.PrepareRequest{
		Group: uint32(group), Behaviour: offer.Name, Schema: protocol.EncodeSchema(schema), Params: params, TickNs: int64(tick),
	})
	switch {
	case err != nil:
		return nil, p.explain(err, p.timeouts.Prepare)
	case response.Refusal == "":
		return nil, nil
	}
	refusal = errors.New(child.Excerpt(response.Refusal))
	if response.Param != "" {
		refusal = behaviour.Under(response.Param, refusal)
	}
	return refusal, nil
}

func (p *process) Plan(ctx context.Context, request []byte, response *[]byte) error {
	ctx, cancel := context.WithTimeout(ctx, p.timeouts.Plan)
	defer cancel()
	switch err := p.service.PlanBatch(ctx, request, response); {
	case isTooLarge(err):
		return behaviour.ErrAnswerTooLarge
	case err != nil:
		return p.explain(err, p.timeouts.Plan)
	}
	return nil
}

// explain tells why a call with this deadline failed.
func (p *process) explain(err error, deadline time.Duration) error {
	switch status.Code(err) {
	case codes.DeadlineExceeded:
		return fmt.Errorf("%s hung: it did not answer within %v%s", p.name, deadline, p.QuoteOutput())
	case codes.Unavailable:
		// A dying process closes its socket a moment before it is seen to exit.
		if chans.ClosesWithin(p.runner.exited, 2*signalGrace) {
			return p.Crash()
		}
	default:
		time.Sleep(outputLag)
	}
	return fmt.Errorf("%s failed: %s%s", p.name, statusMessage(err), p.QuoteOutput())
}

// isTooLarge tells an answer over our limit from a question over the plugin's,
// which has the same code.
func isTooLarge(err error) bool {
	return status.Code(err) == codes.ResourceExhausted && strings.Contains(err.Error(), strconv.Itoa(behaviour.AnswerBytesMax))
}

func (p *process) Crash() error {
	return fmt.Errorf("%s crashed (%s)%s", p.name, p.runner.exitStatus(), p.QuoteOutput())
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
