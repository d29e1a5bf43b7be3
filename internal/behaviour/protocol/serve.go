// Package protocol is the gRPC protocol between loadbot and its plugins, and a Go plugin's side of it.
package protocol

import (
	"context"
	"fmt"
	"math"
	"os"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
)

const pluginName = "behaviours"

// Handshake is how loadbot and a plugin know each other.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  1,
	MagicCookieKey:   "LOADBOT_PLUGIN",
	MagicCookieValue: pluginName,
}

// StartedAsPlugin reports whether loadbot started this process.
func StartedAsPlugin() bool { return os.Getenv(Handshake.MagicCookieKey) == Handshake.MagicCookieValue }

// Serve implements plugins.Serve.
func Serve(definitions []behaviour.Definition) {
	if !StartedAsPlugin() {
		fmt.Fprintf(os.Stderr, "This is a behaviour plugin, which loadbot starts. To see what it offers, run:\n\n"+
			"  loadbot list behaviours --plugin %s\n", os.Args[0])
		os.Exit(2)
	}
	// go-plugin sends output through gRPC, which would lose a plugin's last words.
	stdout, stderr := os.Stdout, os.Stderr
	service := newService(definitions, func() { os.Stdout, os.Stderr = stdout, stderr })

	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: Handshake,
		Plugins:         plugin.PluginSet{pluginName: &registrar{service: service}},
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(math.MaxInt32), grpc.ForceServerCodecV2(batchCodec),
				grpc.StaticStreamWindowSize(Window), grpc.StaticConnWindowSize(Window))...)
		},
	})
}

// A registrar is the form in which go-plugin takes a gRPC service.
type registrar struct {
	plugin.NetRPCUnsupportedPlugin
	service *service
}

func (r *registrar) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	r.service.register(server)
	return nil
}

func (*registrar) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return &Client{pb.NewBehaviourServiceClient(conn), conn}, nil
}

// Dispense connects to a plugin that has shaken hands.
func Dispense(client *plugin.Client) (*Client, error) {
	protocol, err := client.Client()
	if err != nil {
		return nil, err
	}
	service, err := protocol.Dispense(pluginName)
	if err != nil {
		return nil, err
	}
	return service.(*Client), nil
}

// ClientPlugins is the host's side of go-plugin's list of services.
func ClientPlugins() plugin.PluginSet { return plugin.PluginSet{pluginName: &registrar{}} }
