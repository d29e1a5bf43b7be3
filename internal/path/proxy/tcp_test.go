package proxy_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/path/proxy"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

// A tcpRig is a running proxy for TCP and its server.
type tcpRig struct {
	t        *testing.T
	front    *net.TCPAddr
	server   *net.TCPListener
	warnings chan string
	control  chan *netem.Network
	stop     func() *proxy.TCPTotals
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startTCP(t *testing.T, spec string, maxClients int, idle time.Duration) tcpRig {
	t.Helper()
	r := tcpRig{t: t, server: must(transport.ListenTCP("127.0.0.1:0")), warnings: make(chan string, 10)}
	r.control = make(chan *netem.Network)
	p := proxy.New(proxy.Config{
		Switch: r.control,
		Target: r.server.Addr().(*net.TCPAddr).AddrPort(), Network: must(networks.Parse(spec, networks.Scope{})).Model, MaxClients: maxClients, TCPIdle: idle,
		Note: func(string, ...any) {}, Warn: func(format string, args ...any) { r.warnings <- fmt.Sprintf(format, args...) },
	})
	r.front = net.TCPAddrFromAddrPort(must(p.ListenTCP(transport.Loopback)))
	ctx, cancel := context.WithCancel(t.Context())
	totals := make(chan *proxy.TCPTotals)
	go func() { totals <- p.Run(ctx).TCP }()
	r.stop = sync.OnceValue(func() *proxy.TCPTotals {
		cancel()
		r.server.Close()
		return <-totals
	})
	t.Cleanup(func() { r.stop() })
	return r
}

func (r tcpRig) keep(conn *net.TCPConn) *net.TCPConn {
	_ = conn.SetDeadline(time.Now().Add(testTimeout)) // its calls report a closed socket
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

func (r tcpRig) connect() (client, server *net.TCPConn) {
	client = r.keep(must(net.DialTCP("tcp", nil, r.front)))
	return client, r.keep(must(r.server.AcceptTCP()))
}

// expectReset dials, and may be reset before that returns.
func (r tcpRig) expectReset() {
	r.t.Helper()
	if conn, err := net.DialTCP("tcp", nil, r.front); err == nil {
		expectReset(r.t, r.keep(conn), "")
	}
}

func expectReset(t *testing.T, conn net.Conn, after string) {
	t.Helper()
	if got, err := io.ReadAll(conn); string(got) != after || err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("read %q and %v, want %q and a reset", got, err, after)
	}
}

func pass(t *testing.T, from, to net.Conn, text string) {
	t.Helper()
	must(io.WriteString(from, text))
	got := make([]byte, len(text))
	if _, err := io.ReadFull(to, got); err != nil || string(got) != text {
		t.Fatalf("sent %q, and got %q and %v", text, got, err)
	}
}

func TestTCPCarriesEveryByteAndAHalfClose(t *testing.T) {
	r := startTCP(t, "{rtt: 4ms, jitter: 1ms, loss: 2%, duplicate: 2%, corrupt: 1%}", 10, 0)
	client, server := r.connect()
	request := make([]byte, 600_000)
	must(rand.NewChaCha8([32]byte{}).Read(request))
	go func() {
		must(client.Write(request))
		_ = client.CloseWrite() // or the server's read fails
	}()
	if got := must(io.ReadAll(server)); !bytes.Equal(got, request) {
		t.Fatalf("the server got %d bytes that differ from the %d sent", len(got), len(request))
	}
	must(io.WriteString(server, "thanks"))
	server.Close()
	if got := must(io.ReadAll(client)); string(got) != "thanks" {
		t.Errorf("after its half-close, the client got %q", got)
	}
	if up := r.stop().Up; up.Bytes != int64(len(request)) || up.Dropped["loss"] == 0 || up.Retransmissions == 0 {
		t.Errorf("the totals up are %+v", up)
	}
}

func TestTCPDelaysAndPassesAResetInOrder(t *testing.T) {
	client, server := startTCP(t, "{rtt: 60ms}", 10, 0).connect()
	pass(t, client, server, "hello")
	began := time.Now()
	must(io.WriteString(server, "kicked"))
	_ = server.SetLinger(0) // or the client sees no reset
	server.Close()
	expectReset(t, client, "kicked")
	if took := time.Since(began); took < 29*time.Millisecond {
		t.Errorf("it took %v to cross a link of 30 ms", took)
	}
}

func TestTCPTellsOfATargetThatRefuses(t *testing.T) {
	r := startTCP(t, "perfect", 10, 0)
	r.server.Close()
	r.expectReset()
	if warning := <-r.warnings; !strings.Contains(warning, "takes no connection") {
		t.Errorf("it warned: %s", warning)
	}
}

func TestTCPTurnsAwayClientsPastTheLimitUntilOneFallsIdle(t *testing.T) {
	r := startTCP(t, "perfect", 1, 0)
	client, server := r.connect()
	for range 30 {
		r.expectReset()
	}
	pass(t, client, server, "still here")
	if totals := r.stop(); totals.Admitted != 1 || totals.TurnedAway != 30 || len(r.warnings) != 1 {
		t.Errorf("the totals are %+v, with %d warnings", totals, len(r.warnings))
	}

	r = startTCP(t, "perfect", 1, 100*time.Millisecond)
	for range 2 {
		r.expectReset()
	}
	if totals := r.stop(); totals.Expired != 2 {
		t.Errorf("the totals are %+v", totals)
	}
}

func memoryInUse() int {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc + m.StackInuse)
}

func TestTCPHoldsBackAFloodThatNobodyReads(t *testing.T) {
	r := startTCP(t, "{rtt: 2ms}", 10, 0)
	flooder, deaf := r.connect()
	client, server := r.connect()
	block, before, sent := make([]byte, 1<<20), memoryInUse(), 0
	for n := 1; n > 0; sent += n {
		_ = flooder.SetWriteDeadline(time.Now().Add(100 * time.Millisecond)) // the write reports a closed socket
		n, _ = flooder.Write(block)
		if sent > 64<<20 {
			t.Fatal("the proxy takes all that is sent")
		}
		pass(t, client, server, "input")
		pass(t, server, client, "snapshot")
	}
	if grown := memoryInUse() - before; grown > 2<<20 {
		t.Errorf("the proxy grew by %d bytes", grown)
	}
	runtime.KeepAlive(block)
	flooder.Close()
	if got := must(io.Copy(io.Discard, deaf)); got != int64(sent) {
		t.Errorf("%d bytes of %d came once the server read", got, sent)
	}
}

func TestATCPConnectionAtRestIsSmall(t *testing.T) {
	const conns = 40
	r := startTCP(t, "perfect", conns, 0)
	before := memoryInUse()
	for range conns {
		client, server := r.connect()
		pass(t, server, client, strings.Repeat("a large first state", 3000))
	}
	each := (memoryInUse() - before) / conns
	t.Logf("a connection takes %d bytes, with the test's own two ends", each)
	if runtime.GOOS == "linux" && each > 32_000 {
		t.Error("that is over 32 kB")
	}
}

func TestTCPOutlivesASwitchButNotARebind(t *testing.T) {
	r := startTCP(t, "perfect", 10, 0)
	client, server := r.connect()
	pass(t, client, server, "before")
	switchTo(r.control, "{rtt: 60ms}")
	pass(t, client, server, "after")
	switchTo(r.control, "{events: [{from: 10ms, rebind: true}]}")
	expectReset(t, client, "")
	expectReset(t, server, "")
	if totals := r.stop(); totals.Rebinds != 1 || totals.Up.MaxDelay < 30 {
		t.Errorf("the totals are %+v", totals)
	}
}
