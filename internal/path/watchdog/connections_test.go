package watchdog

import (
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

// A part is one thing that a bot does over TCP. It is called each millisecond.
type part func(w *Watchdog, now time.Duration)

func write(c *Conn, d tcp.Direction, now time.Duration, data string) {
	c.Wrote(d, now, []byte(data))
	c.watchdog.Arrived(d, now, now)
	c.Took(d, now)
}

// A hold says how long the server takes over a request.
type hold func(asked time.Duration) time.Duration

func atOnce(time.Duration) time.Duration { return ms }

func hangs(from, until time.Duration) hold {
	return func(asked time.Duration) time.Duration {
		if asked < from {
			return ms
		}
		return max(until-asked, ms)
	}
}

// polls asks again a rest after each answer, or after it has lost patience.
func polls(request string, rest, patience time.Duration, holds hold) part {
	var conn *Conn
	var due, asked time.Duration
	return func(w *Watchdog, now time.Duration) {
		switch {
		case conn == nil && now >= due:
			conn, asked = w.Connect(now), now
			write(conn, tcp.Up, now, strings.ReplaceAll(request, "N", now.String())+" HTTP/1.1\r\n\r\n")
		case conn != nil && now-asked >= min(holds(asked), patience):
			if now-asked < patience {
				write(conn, tcp.Down, now, "HTTP/1.1 200 OK\r\n\r\n")
			}
			conn.Closed(now)
			conn, due = nil, now+rest
		}
	}
}

// socket is a connection that stays open, after a greeting from each side.
func socket(hello, welcome string, client, server sender) part {
	var conn *Conn
	var prompted [2]bool
	return func(w *Watchdog, now time.Duration) {
		if conn == nil {
			conn = w.Connect(now)
			write(conn, tcp.Up, now, hello)
			write(conn, tcp.Down, now, welcome)
		}
		for d, sends := range []sender{client, server} {
			speaks := sends(now, prompted[d])
			prompted[d] = false
			if speaks {
				write(conn, tcp.Direction(d), now, "data")
				prompted[1-d] = true
			}
		}
	}
}

func webSocket(client, server sender) part {
	return socket("GET /play HTTP/1.1\r\nUpgrade: websocket\r\n\r\n", "HTTP/1.1 101 Switching Protocols\r\n\r\n", client, server)
}

func TestOneConnectionOrPathHidesNoHangOfAnother(t *testing.T) {
	const second, never = time.Second, time.Hour
	answer, silent := sender(answers), every(never)
	health := func() part { return polls("GET /health", 170*ms, never, atOnce) }
	raw := func(client, server sender) part { return socket("hello", "welcome", client, server) }
	tls := func(client, server sender) part { return socket("\x16\x03", "\x16\x03", client, server) }
	until := func(s sender, end time.Duration) sender { return s.but(end, never, never) }
	for name, c := range map[string]struct {
		one, other part
		want       string
		unsure     bool
	}{
		"two paths answer":         {polls("POST /move", 300*ms, never, atOnce), health(), "", false},
		"a path hangs for good":    {polls("POST /move", 300*ms, never, hangs(5*second, never)), health(), "server 15s", false},
		"a path hangs for a while": {polls("GET /match/N?at=N", 300*ms, never, hangs(5*second, 8*second)), health(), "server 3s", false},
		"its client gives up":      {polls("POST /move", 100*ms, 400*ms, hangs(10*second, never)), health(), "server 8s", false},
		"beside a WebSocket":       {polls("POST /move", 300*ms, never, hangs(5*second, never)), webSocket(every(16*ms), every(50*ms)), "server 15s", false},
		"one answer is a bit slow": {polls("POST /save", 300*ms, never, hangs(5*second, 5700*ms)), health(), "", false},
		"a path is slow by nature": {polls("POST /save", 300*ms, never, func(time.Duration) time.Duration { return 1200 * ms }), health(), "", false},

		// Each of these is also the trace of a path that hangs.
		"a long poll runs out of news": {polls("GET /events", ms, never, hangs(5*second, never)), health(), "", true},
		"a long poll never has any":    {polls("GET /events", ms, never, hangs(0, never)), health(), "", true},

		"a WebSocket beside HTTP":    {webSocket(every(16*ms), every(50*ms)), health(), "", false},
		"the WebSocket hangs":        {webSocket(every(16*ms), until(every(50*ms), 5*second)), health(), "server 15s", false},
		"it hangs for a listener":    {webSocket(silent, until(every(50*ms), 5*second)), health(), "server 15s", false},
		"it hangs inside TLS":        {tls(every(16*ms), until(every(50*ms), 5*second)), health(), "server 15s", false},
		"a question is left open":    {raw(until(every(200*ms), 5100*ms), until(answer, 5*second)), raw(every(50*ms), answer), "server 15s", false},
		"a chat is quiet":            {raw(at(second, 9*second), answer), raw(every(16*ms), every(50*ms)), "", false},
		"reports need no answer":     {raw(every(100*ms), silent), raw(every(16*ms), every(50*ms)), "", false},
		"heartbeats after a login":   {raw(until(every(50*ms), second).or(every(second)), until(answer, second)), raw(every(16*ms), every(50*ms)), "", false},
		"play moves on from a lobby": {raw(until(every(200*ms), 5100*ms), until(answer, 5*second)), raw(every(50*ms).after(5*second), answer), "", true},
		"a long poll inside TLS":     {tls(until(every(200*ms), 5100*ms), until(answer, 5*second)), health(), "", true},
	} {
		w, l := start()
		_, foreseen := start()
		for now := ms; now < life; now += ms {
			c.one(w, now)
			c.other(w, now)
			if now%second == 0 {
				w.Pending(now)
			}
		}
		for _, stall := range w.Pending(life) {
			foreseen.Stalled(stall)
		}
		w.Stop(life)
		if l.String() != c.want || foreseen.String() != c.want || len(l.notes) > 0 != c.unsure {
			t.Errorf("%s: %q, with %q pending and the notes %q, want %q", name, l, foreseen, l.notes, c.want)
		}
	}
}
