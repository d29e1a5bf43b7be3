package game

import (
	"context"
	"net"
	"net/netip"
)

// ServeUDP seats whoever sends inputs to conn, until ctx ends and conn is closed.
func (w *World) ServeUDP(ctx context.Context, conn net.PacketConn) error {
	players := map[netip.AddrPort]*Player{}
	for message := make([]byte, 1200); ; {
		n, from, err := conn.ReadFrom(message)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return err
		}
		addr := from.(*net.UDPAddr).AddrPort()
		if players[addr] == nil {
			players[addr] = w.NewPlayer(func(snapshot []byte) { _, _ = conn.WriteTo(snapshot, from) }) // as lossy as UDP is
		}
		if !players[addr].Receive(message[:n]) {
			delete(players, addr)
		}
	}
}
