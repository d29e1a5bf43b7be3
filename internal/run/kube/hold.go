package kube

import (
	"context"
	"net"
	"strconv"
)

// HoldCommand is the hidden command that runs another and then calls Hold.
const HoldCommand = "kube-hold"

// readyPort is open while a pod holds its result.
const readyPort = 9465

// Hold keeps a pod running, and ready, until ctx ends. An autoscaler spares
// the node of a running pod, but not that of one which has ended.
func Hold(ctx context.Context) error {
	listener, err := net.Listen("tcp", ":"+strconv.Itoa(readyPort))
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() {
		for probe, err := listener.Accept(); err == nil; probe, err = listener.Accept() {
			probe.Close()
		}
	}()
	<-ctx.Done()
	return nil
}
