package run

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// Tests on the real clock allow any lateness, unless that is what they test.
const (
	virtualEcho = "driver: echo\nclock: virtual\nbehaviour: hold-keys\n"
	realEcho    = "driver: echo\nbehaviour: hold-keys\nlate_frames_allowed: 100%\n"
)

func load(tb testing.TB, text string, settings ...string) *profiles.Profile {
	tb.Helper()
	p, err := profiles.Load(profiles.Request{Name: "-", Stdin: strings.NewReader(text)})
	if err == nil {
		p, err = p.With(settings...)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func prepared(tb testing.TB, d driver.Driver, text string, settings ...string) *Test {
	tb.Helper()
	test, err := Prepare(load(tb, text, settings...), []driver.Driver{d})
	if err != nil {
		tb.Fatal(err)
	}
	return test
}

func ran(tb testing.TB, test *Test, options Options) *result.Result {
	tb.Helper()
	return ranUntil(tb.Context(), tb, test, options)
}

func ranUntil(ctx context.Context, tb testing.TB, test *Test, options Options) *result.Result {
	tb.Helper()
	res, err := test.Run(ctx, options)
	if err != nil {
		tb.Fatal(err)
	}
	return res
}

func value(tb testing.TB, res *result.Result, figure string) float64 {
	tb.Helper()
	v, err := rule.Value(res.WithLeftOut(), figure)
	if err != nil {
		tb.Fatal(err)
	}
	return v
}

// expect checks rules, such as "bots_joined.count == 12", against a result.
func expect(tb testing.TB, res *result.Result, rules ...string) {
	tb.Helper()
	for _, text := range rules {
		rule, err := rule.For(res).ParseRule(text)
		if err != nil {
			tb.Fatal(err)
		}
		if got, ok := res.WithLeftOut().Lookup(rule.Figure); !ok || !rule.Holds(got) {
			tb.Errorf("want %s, but it is %v (it has samples: %t)", text, got, ok)
		}
	}
}

func expectVerdict(tb testing.TB, res *result.Result, verdict result.Verdict, reason string) {
	tb.Helper()
	var reasons []string
	for _, r := range res.Reasons {
		reasons = append(reasons, r.Text)
	}
	if res.Verdict != verdict || !strings.Contains(strings.Join(reasons, "\n"), reason) {
		tb.Errorf("the verdict is %s because of %q, want %s because of %q", res.Verdict, reasons, verdict, reason)
	}
}

func expectError(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			tb.Errorf("the error is %v, want one with %q", err, part)
		}
	}
}

// An echoServer is a target on loopback.
type echoServer struct {
	conn    *net.UDPConn
	serving sync.WaitGroup
	clients map[netip.AddrPort]bool
}

// serveEcho starts a target. Unless answer is nil, it sees each packet first and may withhold the echo.
func serveEcho(tb testing.TB, host string, answer func(packet []byte) bool) *echoServer {
	tb.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(host)})
	if err != nil {
		tb.Skipf("cannot listen on %s: %v", host, err)
	}
	s := &echoServer{conn: conn, clients: map[netip.AddrPort]bool{}}
	s.serving.Go(func() {
		buffer := make([]byte, 64)
		for {
			n, from, err := conn.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			s.clients[from] = true
			if answer == nil || answer(buffer[:n]) {
				_, _ = conn.WriteToUDPAddrPort(buffer[:n], from) // as lossy as UDP is
			}
		}
	})
	tb.Cleanup(func() { s.stop() })
	return s
}

func (s *echoServer) addr() string { return s.conn.LocalAddr().String() }

// stop returns how many sockets the server has heard from.
func (s *echoServer) stop() int {
	s.conn.Close()
	s.serving.Wait()
	return len(s.clients)
}
