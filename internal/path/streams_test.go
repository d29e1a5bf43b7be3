package path

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

type streamFigures struct {
	metric.Discard
	delays          []float64
	retransmissions int
}

func (f *streamFigures) ObserveCause(_ metric.ID, _ time.Duration, _ string, ms float64) {
	f.delays = append(f.delays, ms)
}

func (f *streamFigures) CountCause(id metric.ID, _ time.Duration, _ string, n int) {
	if id == metric.Retransmissions {
		f.retransmissions += n
	}
}

// playInBubble runs one life of a bot against a server in memory that echoes, and returns how long the path stayed busy after it.
func playInBubble(t *testing.T, spec string, bot func(t *testing.T, dial func() net.Conn)) (figures *streamFigures, lingered time.Duration) {
	t.Helper()
	figures = new(streamFigures)
	synctest.Test(t, func(t *testing.T) {
		r, began := newRig(t, spec), time.Now()
		r.path.recorder = figures
		server := transport.ListenPipe(netip.MustParseAddrPort("10.0.0.1:80"))
		defer server.Close()
		go func() {
			for conn, err := server.Accept(); err == nil; conn, err = server.Accept() {
				go func() {
					defer conn.Close()
					_, _ = io.Copy(conn, conn) // the bot sees what goes wrong
				}()
			}
		}()
		r.open(t, At(r.socket.Addr()))
		r.path.Streams().Through(0, server.Dial)
		dial, left := r.path.Streams().Dial, make(chan time.Duration, 1)
		go func() {
			bot(t, func() net.Conn {
				conn, _ := dial(nil) // fails only after the life
				return conn
			})
			left <- time.Since(began)
		}()

		var ended time.Duration
		for ; !r.path.Idle(); time.Sleep(time.Millisecond) {
			synctest.Wait()
			r.bundle.PollStreams(func() time.Duration { return time.Since(began) })
			if len(left) > 0 {
				ended = <-left
				r.path.EndLife(time.Since(began))
			}
		}
		lingered = time.Since(began) - ended
		if _, err := dial(nil); !errors.Is(err, net.ErrClosed) {
			t.Errorf("after the life, dialling gives %v", err)
		}
		if err := r.bundle.Close(); err != nil {
			t.Error(err)
		}
	})
	return figures, lingered
}

func echo(t *testing.T, conn net.Conn, bytes int) time.Duration {
	t.Helper()
	began, message := time.Now(), make([]byte, bytes)
	if _, err := conn.Write(message); err != nil {
		t.Error(err)
	}
	if _, err := io.ReadFull(conn, message); err != nil {
		t.Error(err)
	}
	return time.Since(began).Truncate(10 * time.Millisecond)
}

func TestAGoBotDialsThroughItsLink(t *testing.T) {
	figures, lingered := playInBubble(t, "{rtt: 80ms}", func(t *testing.T, dial func() net.Conn) {
		t.Helper()
		for range 2 {
			conn := dial()
			if first, second := echo(t, conn, 10), echo(t, conn, 10); first != 160*time.Millisecond || second != 80*time.Millisecond {
				t.Errorf("the echoes took %v and %v, want two round trips and then one", first, second)
			}
			conn.Close()
		}
	})
	if len(figures.delays) != 8 || slices.Min(figures.delays) != 40 || figures.retransmissions != 0 || lingered > 100*time.Millisecond {
		t.Errorf("got %+v, and the path was busy for %v more", figures, lingered)
	}
}

func TestConnectionsShareTheLink(t *testing.T) {
	playInBubble(t, "{rtt: 20ms, up: {rate: 1Mbit}}", func(t *testing.T, dial func() net.Conn) {
		t.Helper()
		game, upload := dial(), dial()
		alone := echo(t, game, 10)
		go echo(t, upload, 50_000)
		time.Sleep(50 * time.Millisecond)
		if behind := echo(t, game, 10); behind <= 2*alone {
			t.Errorf("an echo took %v alone and %v behind an upload", alone, behind)
		}
		time.Sleep(time.Second)
	})
}

func TestAWriteThatNeverArrivesIsMeasured(t *testing.T) {
	var ending error
	figures, lingered := playInBubble(t, "{rtt: 80ms, events: [{from: 1s, for: 1h, loss: 100%}]}", func(t *testing.T, dial func() net.Conn) {
		t.Helper()
		conn := dial()
		time.Sleep(time.Second)
		_, _ = conn.Write([]byte("input")) // its delay is checked below
		time.Sleep(3 * time.Second)
		go func() { _, ending = conn.Read(make([]byte, 1)) }()
	})
	if len(figures.delays) != 1 || figures.delays[0] < 4990 || figures.retransmissions == 0 || lingered.Round(time.Second) != streamLinger {
		t.Errorf("got %+v, and the path was busy for %v more", figures, lingered)
	}
	if !errors.Is(ending, syscall.ECONNRESET) {
		t.Errorf("the bot's read ended with %v", ending)
	}
}
