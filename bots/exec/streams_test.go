package exec

import (
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/run"
)

// serveTCP echoes the first bytes of each connection, and then hangs up.
func serveTCP(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	_ = listener.(*net.TCPListener).SetDeadline(time.Now().Add(lifetime))
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		_, _ = io.CopyN(conn, conn, int64(len("ping")))
		conn.Close()
	}
}

// askTCP sends a request, and reads until the server hangs up.
func askTCP(request string) error {
	conn, err := net.Dial("tcp", os.Getenv("LOADBOT_ADDRESS"))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, _ = conn.Write([]byte(request))
	_, err = io.ReadAll(conn)
	return err
}

func TestAServerThatHangsUpIsBlamed(t *testing.T) {
	r := runBrief(t, script("server", "serve-tcp {address}"), script("command", "ask-tcp ping", "ask-tcp ping", "wait"),
		"network={rtt: 40ms}", "bots=1", "client.timeout=1s", "stay=20s")
	r.Want("bots_dropped{cause=server closed the connection}.count", 1, 1)
	r.Want("bytes_down.count", 8, 8)
	r.Want("stream_delay{direction=up}.min", 20, 61)
	r.Want("stream_delay{direction=down}.max", 20, 21)
}

func TestAClientThatWaitsForTheServerToSpeakIsNotBlamed(t *testing.T) {
	err := failBrief(t, script("server", "serve-tcp {address}"), script("command", "ask-tcp", "wait"), "bots=1", "join.timeout=2s")
	if !strings.Contains(err.Error(), "that TCP gets through") || strings.Contains(err.Error(), "sent nothing") {
		t.Errorf("the error is %v", err)
	}
}

// failBrief returns the error that ends a brief run.
func failBrief(t *testing.T, settings ...string) error {
	t.Helper()
	if !canSeePorts {
		t.Skip("only Linux tells which ports are open")
	}
	t.Parallel()
	test, err := drivertest.Prepare(Driver, "", brief(settings...)...)
	if err != nil {
		t.Fatal(err)
	}
	if _, err = test.Run(t.Context(), run.Options{}); err == nil {
		t.Fatal("the run ended without an error")
	}
	return err
}
