package script

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
)

// visit plays one bot on the real clock, until it leaves or fails.
func visit(t *testing.T, server net.Addr, body string) drivertest.Result {
	t.Helper()
	file := write(t, "bot.ts", "export default function (bot: any) {\n"+body+"\n}")
	return drivertest.Run(t, Driver, "", "options.script="+file, "target="+server.String(), "bots=1", "join.over=0s", "warmup=0s", "duration=1m", "network={rtt: 10ms}")
}

func TestTCPCarriesAStream(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.CopyN(conn, conn, 100_000)
			conn.Close()
		}
	}()
	r := visit(t, listener.Addr(), `const socket = bot.tcp(); let sum = 0;
		socket.onOpen(() => socket.send(new Uint8Array(100000).fill(2)));
		socket.onMessage((bytes: Uint8Array) => { bot.joined(); sum += bytes.length * bytes[0]; });
		socket.onClose((why: string) => { console.log(sum, why); bot.leave(); });`)
	r.WantNote("200000 server closed the connection")
}

// serveWebSocket greets in fragments around a ping, echoes one message once it has the pong, and closes.
func serveWebSocket(w http.ResponseWriter, r *http.Request) {
	if r.URL.RequestURI() != "/play?room=1" {
		http.NotFound(w, r)
		return
	}
	conn, _, handshake, err := ws.HTTPUpgrader{Protocol: func(name string) bool { return name == "v2" }}.Upgrade(r, w)
	if err != nil {
		return
	}
	defer conn.Close()
	_ = ws.WriteFrame(conn, ws.NewFrame(ws.OpText, false, []byte(r.Header.Get("Token"))))
	_ = ws.WriteFrame(conn, ws.NewPingFrame([]byte("ping")))
	_ = ws.WriteFrame(conn, ws.NewFrame(ws.OpContinuation, true, []byte(handshake.Protocol)))
	messages, _ := wsutil.ReadClientMessage(conn, nil)
	if pong, err := wsutil.ReadClientMessage(conn, nil); err == nil && pong[0].OpCode == ws.OpPong {
		_ = wsutil.WriteServerBinary(conn, messages[0].Payload)
	}
	_ = ws.WriteFrame(conn, ws.NewCloseFrame(ws.NewCloseFrameBody(4001, "")))
}

func playWebSocket(t *testing.T, server *httptest.Server, url string) drivertest.Result {
	t.Helper()
	return visit(t, server.Listener.Addr(), `const socket = bot.webSocket("`+url+`", {headers: {Token: "é"}, protocols: ["v1", "v2"]});
		socket.send(new Uint8Array(70000).fill(3));
		socket.onOpen(() => bot.joined());
		socket.onMessage((m: any) => console.log(typeof m === "string" ? m : m.length * m[69999]));`)
}

func wantWholeExchange(r drivertest.Result) {
	r.WantNote("év2\n    210000")
	r.Want("bots_dropped{cause=server closed the WebSocket with code 4001}.count", 1, 1)
}

func TestWebSocketCarriesMessages(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serveWebSocket))
	defer server.Close()
	wantWholeExchange(playWebSocket(t, server, "/play?room=1"))
	playWebSocket(t, server, "/other").Want("bots_failed{cause=server answered HTTP 404}.count", 1, 1)
}

func TestSecureWebSocketChecksItsServer(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(serveWebSocket))
	defer server.Close()
	t.Setenv("SSL_CERT_FILE", write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	if goruntime.GOOS == "linux" { // Other systems keep their roots elsewhere.
		wantWholeExchange(playWebSocket(t, server, "wss:///play?room=1"))
	}
	// The certificate is for 127.0.0.1, and not for this name of it.
	byName := strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
	playWebSocket(t, server, "wss://"+byName+"/play?room=1").WantNote("failed to verify certificate")
}
