package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/cli"
	"github.com/loadbot-project/loadbot/internal/path/proxy"
)

// startProxy runs the command, and returns its address and a function that
// stops it as Ctrl-C does.
func startProxy(t *testing.T, args ...string) (*net.UDPAddr, func() proxy.UDPTotals) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var stdout bytes.Buffer
	said, stderr := io.Pipe()
	code := make(chan int, 1)
	go func() {
		defer stderr.Close()
		code <- cli.Run(ctx, append([]string{"proxy", "--json"}, args...), cli.Streams{Out: &stdout, Err: stderr}, nil)
	}()
	line, _ := bufio.NewReader(said).ReadString('\n')
	said.Close()
	address, err := net.ResolveUDPAddr("udp", strings.TrimSpace(strings.TrimPrefix(line, "listening on ")))
	if err != nil || !address.IP.IsLoopback() {
		t.Fatalf("it began with %q, not an address on loopback", line)
	}
	return address, func() (totals proxy.UDPTotals) {
		cancel()
		if got := <-code; got != 130 || json.Unmarshal(stdout.Bytes(), &totals) != nil {
			t.Fatalf("it exited with %d and printed %s", got, &stdout)
		}
		return totals
	}
}

// A proxyEnd is a socket that checks the numbered datagrams that come to it.
type proxyEnd struct {
	*net.UDPConn
	mu sync.Mutex
	// arrived and sent are by number.
	arrived, sent map[int]time.Time
}

func numberedPayload(n int) []byte {
	return append(fmt.Appendf(nil, "%d ", n), bytes.Repeat([]byte{byte(n), 0}, n%50)...)
}

func newProxyEnd(t *testing.T, echo bool) *proxyEnd {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	_ = conn.SetReadBuffer(1 << 20) // what a smaller one drops fails the test
	e := &proxyEnd{UDPConn: conn, arrived: map[int]time.Time{}, sent: map[int]time.Time{}}
	var reading sync.WaitGroup
	t.Cleanup(func() { conn.Close(); reading.Wait() })
	reading.Go(func() {
		for buffer := make([]byte, 2000); ; {
			size, from, err := conn.ReadFromUDP(buffer)
			if err != nil {
				return
			}
			number, _, _ := bytes.Cut(buffer[:size], []byte(" "))
			n, _ := strconv.Atoi(string(number))
			if !bytes.Equal(buffer[:size], numberedPayload(n)) {
				t.Errorf("a payload was changed to %q", buffer[:size])
			}
			e.mu.Lock()
			e.arrived[n] = time.Now()
			e.mu.Unlock()
			if echo {
				e.send(n, from)
			}
		}
	})
	return e
}

func (e *proxyEnd) send(n int, to *net.UDPAddr) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sent[n] = time.Now()
	_, _ = e.WriteToUDP(numberedPayload(n), to) // a failure shows as loss
}

func (e *proxyEnd) heardAfter(n int) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	for number := range e.arrived {
		if number >= n {
			return true
		}
	}
	return false
}

func TestProxyGivesTheConfiguredDelayAndLoss(t *testing.T) {
	const packets = 800
	client, server := newProxyEnd(t, false), newProxyEnd(t, true)
	address, stop := startProxy(t, "--listen", ":0", "--target", server.LocalAddr().String(),
		"--network", "{up: {delay: 40ms, loss: 25%}, down: {delay: 80ms, loss: 10%}}")
	// Nothing overtakes, so a later echo shows that all of the packets are through.
	for n := 0; n < 20*packets && !client.heardAfter(packets); n++ {
		client.send(n, address)
		time.Sleep(time.Millisecond)
	}
	if totals := stop(); totals.Admitted != 1 || totals.Up.Dropped["loss"] == 0 || totals.Down.Delivered == 0 {
		t.Errorf("the totals are %+v", totals)
	}

	check := func(name string, from, to *proxyEnd, delay time.Duration, loss float64) {
		from.mu.Lock()
		defer from.mu.Unlock()
		to.mu.Lock()
		defer to.mu.Unlock()
		sent, lost, least := 0.0, 0.0, time.Hour
		for n, at := range from.sent {
			if n >= packets {
				continue
			}
			sent++
			if arrived, ok := to.arrived[n]; ok {
				least = min(least, arrived.Sub(at))
			} else {
				lost++
			}
		}
		t.Logf("%s: least delay %v, lost %v of %v", name, least, lost, sent)
		// A busy machine adds to most delays, but not to every one.
		if least < delay || least > delay+20*time.Millisecond || !(math.Abs(lost/sent-loss) < 3*math.Sqrt(loss*(1-loss)/sent)) {
			t.Errorf("%s: want a delay of %v and a loss of %v", name, delay, loss)
		}
	}
	check("up", client, server, 40*time.Millisecond, 0.25)
	check("down", server, client, 80*time.Millisecond, 0.1)
}

func TestProxyCarriesUDPAndTCPOnOnePort(t *testing.T) {
	client, server := newProxyEnd(t, false), newProxyEnd(t, true)
	listener, err := net.Listen("tcp", server.LocalAddr().String())
	if err != nil {
		t.Fatal(err)
	}
	web := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.NotFoundHandler()}}
	web.Start()
	defer web.Close()
	address, stop := startProxy(t, "--target", server.LocalAddr().String(), "--network", "{rtt: 40ms}")
	defer stop()

	client.send(0, address)
	began := time.Now()
	response, err := web.Client().Get("http://" + address.String())
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if took := time.Since(began); response.StatusCode != http.StatusNotFound || took < 78*time.Millisecond {
		t.Errorf("got %s after %v, want the server's answer after a handshake and a round trip", response.Status, took)
	}
	for !client.heardAfter(0) {
		if time.Since(began) > 20*time.Second {
			t.Fatal("the datagram was not echoed")
		}
		time.Sleep(time.Millisecond)
	}
}

func TestProxyControlPassesOverABadLine(t *testing.T) {
	server := newProxyEnd(t, true)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	said, stderr := io.Pipe()
	go func() {
		defer stderr.Close()
		lines := strings.NewReader("\ufeff# a remark\r\n\r\nwifii\r\n{rtt: 80}\r\nrtt: 80ms")
		cli.Run(ctx, []string{"proxy", "--json", "--quiet", "--control", "--duration", "20s", "--network", "lan", "--target", server.LocalAddr().String()},
			cli.Streams{In: lines, Out: io.Discard, Err: stderr}, nil)
	}()
	var told []string
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if line := lines.Text(); strings.Contains(line, "stays as it is") {
			told = append(told, "stays")
		} else if strings.HasPrefix(line, "switched") {
			told = append(told, line)
			cancel()
		}
	}
	if got := strings.Join(told, "; "); got != "stays; stays; switched to {rtt: 80ms}" {
		t.Errorf("it said %q", got)
	}
}
