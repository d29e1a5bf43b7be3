//go:build long && linux

package faults

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/funcs"
)

const (
	request  = "GET /state HTTP/1.1\r\n\r\n"
	health   = "GET /health HTTP/1.1\r\n\r\n"
	response = "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"
	refusal  = "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\n\r\n"
)

// mockFuncs is the mock game as functions.
func mockFuncs(s *scenario) driver.Driver {
	game := funcs.Game{Metrics: mockMetrics, Serve: s.serveUDP, Play: s.playOn, Streams: s.tcp}
	if s.tcp {
		game.Serve = s.serveTCP
	}
	return funcs.Driver("mock", func(driver.Settings) (funcs.Game, error) { return game, nil })
}

// until gives a context that also ends when a side exits.
func until(ctx context.Context, m *manner, now time.Duration) (context.Context, context.CancelFunc) {
	if m.ExitAt == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, m.ExitAt-now)
}

func after(due, now time.Duration) <-chan time.Time { return time.After(min(due-now, time.Hour)) }

func (s *scenario) serveUDP(ctx context.Context, server *funcs.Server) error {
	conn, err := server.ListenPacket()
	if err != nil {
		return err
	}
	ctx, cancel := until(ctx, &s.server, server.Now())
	defer cancel()
	heard := make(chan netip.AddrPort, 1024)
	go func() {
		for packet := make([]byte, 1); ; {
			_, from, err := conn.ReadFrom(packet)
			if err != nil || ctx.Err() != nil {
				return
			}
			heard <- netip.MustParseAddrPort(from.String())
		}
	}()
	for r := (room[netip.AddrPort]{manner: &s.server}); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case from := <-heard:
			r.hear(from, server.Now())
		case <-after(r.due(), server.Now()):
			r.speak(server.Now(), func(to netip.AddrPort) { _, _ = conn.WriteTo(mockPacket, net.UDPAddrFromAddrPort(to)) }) // as lossy as UDP is
		}
	}
}

func (s *scenario) serveTCP(ctx context.Context, server *funcs.Server) error {
	listener, err := server.Listen()
	if err != nil {
		return err
	}
	ctx, cancel := until(ctx, &s.server, server.Now())
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	var serving sync.WaitGroup
	defer serving.Wait()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		serving.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			s.serveConn(ctx, conn, server.Now)
		})
	}
}

func (s *scenario) serveConn(ctx context.Context, conn net.Conn, now func() time.Duration) {
	first := make([]byte, 4096)
	n, err := conn.Read(first)
	if err != nil {
		return
	}
	if string(first[:n]) == health {
		_, _ = io.WriteString(conn, response) // nothing depends on it
		return
	}
	m := &s.server
	if s.polls() {
		select {
		case <-after(m.thaw(now()), now()):
		case <-ctx.Done():
		}
		answer := response
		if m.RefuseFrom > 0 && now() >= m.RefuseFrom {
			answer = refusal
		}
		_, _ = io.WriteString(conn, answer) // the bot sees what goes wrong
		return
	}
	if s.server.KickAfter > 0 {
		defer time.AfterFunc(s.server.KickAfter, func() { conn.Close() }).Stop()
	}
	_ = converse(ctx, conn, newServer(&s.server, uint64(now()), now()), now, func() {}) // the bot sees what goes wrong
}

// converse plays on a connection until it or ctx ends.
func converse(ctx context.Context, conn net.Conn, t *talker, now func() time.Duration, heard func()) error {
	defer conn.Close()
	reads := make(chan error, 4096)
	go func() {
		for err, data := error(nil), make([]byte, 4096); err == nil; reads <- err {
			_, err = conn.Read(data)
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-reads:
			if err != nil {
				return err
			}
			heard()
			t.hear(now())
		case <-after(t.due(), now()):
			if t.speak(now()) {
				_, _ = conn.Write(mockPacket) // the next read tells
			}
		}
	}
}

// playOn connects again when it must, as WebSocket libraries do. A client that exits returns nil.
func (s *scenario) playOn(ctx context.Context, bot *funcs.Bot) error {
	ctx, cancel := until(ctx, &s.client, bot.Now())
	defer cancel()
	heard := func() {
		bot.Joined()
		if now := bot.Now(); s.client.thaw(now) == now {
			bot.Recorder.Count(metric.Snapshots, now, 1)
		}
	}
	if s.beside {
		var polling sync.WaitGroup
		defer polling.Wait()
		defer cancel()
		polling.Go(func() { pollHealth(ctx, bot) })
	}
	network, wait := map[bool]string{false: "udp", true: "tcp"}[s.tcp], reconnectAfter
	t := newClient(&s.client, bot.Seed, bot.Now())
	for due := t.due(); ; due = s.client.thaw(bot.Now() + wait) {
		select {
		case <-ctx.Done():
			return nil
		case <-after(due, bot.Now()):
		}
		conn, err := bot.DialContext(ctx, network, bot.Addr())
		switch {
		case err != nil:
			return err
		case s.polls():
			wait = s.client.Every
			if poll(ctx, conn, request) == nil {
				heard()
			}
		default:
			t.retryAt = bot.Now()
			_ = converse(ctx, conn, t, bot.Now, heard) // it connects again
		}
	}
}

func pollHealth(ctx context.Context, bot *funcs.Bot) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(130 * time.Millisecond):
		}
		if conn, err := bot.DialContext(ctx, "tcp", bot.Addr()); err == nil {
			_ = poll(ctx, conn, health) // nothing depends on it
		}
	}
}

func poll(ctx context.Context, conn net.Conn, request string) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_, _ = io.WriteString(conn, request) // the read tells
	answer, err := io.ReadAll(conn)
	if err == nil && !bytes.Equal(answer, []byte(response)) {
		return errors.New("refused")
	}
	return err
}
