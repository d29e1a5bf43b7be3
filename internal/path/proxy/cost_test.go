//go:build long && unix

package proxy_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	// toxiproxy is built outside this module, which must not depend on it.
	toxiproxy = "github.com/Shopify/toxiproxy/v2/cmd/server@v2.11.0"

	// With its echoes, a connection carries 60 messages a second.
	costConns    = 500
	costInterval = time.Second / 30
	costLength   = 8 * time.Second
	costOneWay   = 40 * time.Millisecond
)

// BenchmarkTCPAgainstToxiproxy has each proxy, as a process, carry the same
// messages to a server that echoes. The cost is of a message one way.
func BenchmarkTCPAgainstToxiproxy(b *testing.B) {
	bin := b.TempDir()
	for _, program := range []string{"../../../cmd/loadbot", toxiproxy} {
		install := exec.Command("go", "install", program)
		install.Env = append(os.Environ(), "GOBIN="+bin)
		if output, err := install.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
	}
	target := startEcho(b)
	var ours, theirs cost
	for b.Loop() {
		front, api := freeAddress(), freeAddress()
		loadbot := exec.Command(filepath.Join(bin, "loadbot"), "proxy", "--protocol=tcp", "--listen", front, "--target", target, "--network", fmt.Sprintf("{delay: %v}", costOneWay))
		ours.measure(b, loadbot, front, func() {})

		_, port, _ := net.SplitHostPort(api)
		theirs.measure(b, exec.Command(filepath.Join(bin, "server"), "-host", "127.0.0.1", "-port", port), front, func() {
			dial(b, api).Close()
			post(b, "http://"+api+"/proxies", fmt.Sprintf(`{"name": "game", "listen": %q, "upstream": %q}`, front, target))
			for _, stream := range []string{"upstream", "downstream"} {
				post(b, "http://"+api+"/proxies/game/toxics", fmt.Sprintf(`{"type": "latency", "stream": %q, "attributes": {"latency": %d}}`, stream, costOneWay.Milliseconds()))
			}
		})
	}
	ours.report(b, "loadbot")
	theirs.report(b, "toxiproxy")
	b.ReportMetric(ours.each()/theirs.each(), "ratio")
	b.ReportMetric(0, "ns/op")
}

type cost struct {
	cpu time.Duration
	// echoes came back, after roundTrips in all.
	echoes, roundTrips atomic.Int64
}

func (c *cost) each() float64 { return float64(c.cpu.Microseconds()) / float64(2*c.echoes.Load()) }

func (c *cost) report(b *testing.B, name string) {
	b.Helper()
	b.ReportMetric(c.each(), name+"-µs/message")
	b.ReportMetric(float64(c.roundTrips.Load())/float64(c.echoes.Load())/1e6, name+"-rtt-ms")
}

func (c *cost) measure(b *testing.B, proxy *exec.Cmd, front string, configure func()) {
	b.Helper()
	if err := proxy.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() {
		_ = proxy.Process.Kill()
		_ = proxy.Wait() // it was killed
		c.cpu += proxy.ProcessState.UserTime() + proxy.ProcessState.SystemTime()
	}()
	configure()
	conns := make([]net.Conn, costConns)
	for i := range conns {
		conns[i] = dial(b, front)
		defer conns[i].Close()
	}
	const messageBytes, each = 64, int(costLength / costInterval)
	began := time.Now().Add(time.Second) // after the handshakes
	var readers sync.WaitGroup
	for _, conn := range conns {
		_ = conn.SetDeadline(began.Add(costLength + testTimeout)) // the read reports a closed socket
		readers.Go(func() {
			message := make([]byte, messageBytes)
			for range each {
				must(io.ReadFull(conn, message))
				c.echoes.Add(1)
				c.roundTrips.Add(int64(time.Since(began)) - int64(binary.BigEndian.Uint64(message)))
			}
		})
	}
	message := make([]byte, messageBytes)
	for i := range each * costConns {
		time.Sleep(time.Until(began.Add(time.Duration(i) * costInterval / costConns)))
		binary.BigEndian.PutUint64(message, uint64(time.Since(began)))
		must(conns[i%costConns].Write(message))
	}
	readers.Wait()
}

func startEcho(b *testing.B) (address string) {
	b.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	b.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				// Without the wrappers, each connection would take a pipe to splice through.
				_, _ = io.CopyBuffer(struct{ io.Writer }{conn}, struct{ io.Reader }{conn}, make([]byte, 1024))
			}()
		}
	}()
	return listener.Addr().String()
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// dial waits for a process to listen.
func dial(b *testing.B, address string) net.Conn {
	b.Helper()
	for deadline := time.Now().Add(testTimeout); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			return conn
		}
		if time.Now().After(deadline) {
			b.Fatal(err)
		}
	}
}

func post(b *testing.B, url, body string) {
	b.Helper()
	response := must(http.Post(url, "application/json", strings.NewReader(body)))
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		b.Fatalf("%s: %s", url, response.Status)
	}
}
