package funcs_test

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var pingMetrics = metric.Set{Standard: []metric.ID{metric.RTT, metric.Shots}}

func driverOf(game funcs.Game) driver.Driver {
	return funcs.Driver("ping", func(driver.Settings) (funcs.Game, error) { return game, nil })
}

func echoPackets(conn net.PacketConn) error {
	for packet := make([]byte, 64); ; {
		n, from, err := conn.ReadFrom(packet)
		if err != nil {
			return err
		}
		_, _ = conn.WriteTo(packet[:n], from) // as lossy as UDP is
	}
}

func serveEcho(_ context.Context, server *funcs.Server) error {
	conn, err := server.ListenPacket()
	if err != nil {
		return err
	}
	return echoPackets(conn)
}

func serveStreams(_ context.Context, server *funcs.Server) error {
	listener, err := server.Listen()
	var serving sync.WaitGroup
	defer serving.Wait()
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			serving.Go(func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn) // the bot sees what goes wrong
			})
		}
	}
	return err
}

// ping sends the time every 20 ms, and measures the echoes on another goroutine.
func ping(network string) func(context.Context, *funcs.Bot) error {
	return func(ctx context.Context, bot *funcs.Bot) error {
		conn, err := bot.DialContext(ctx, network, bot.Addr())
		if err != nil {
			return err
		}
		var reading sync.WaitGroup
		defer reading.Wait()
		defer conn.Close()
		reading.Go(func() {
			for sent := time.Duration(0); binary.Read(conn, binary.BigEndian, &sent) == nil; {
				bot.Joined()
				bot.Recorder.Observe(metric.RTT, bot.Now(), metric.Ms(bot.Now()-sent))
			}
		})
		for ticks := time.Tick(20 * time.Millisecond); ; {
			if err := binary.Write(conn, binary.BigEndian, bot.Now()); err != nil {
				return err
			}
			select {
			case <-ctx.Done():
				return nil
			case <-ticks:
			}
		}
	}
}

func prepare(d driver.Driver, settings ...string) (*run.Test, error) {
	const profile = "{bots: 3, duration: 2s, join: {over: 100ms}, network: {rtt: 40ms}, behaviour: hold-keys}"
	p, err := profiles.Load(profiles.Request{Name: "-", Stdin: strings.NewReader(profile)})
	if err == nil {
		p, err = p.With(append([]string{"driver=" + d.Name()}, settings...)...)
	}
	if err != nil {
		return nil, err
	}
	return run.Prepare(p, []driver.Driver{d})
}

func play(t *testing.T, d driver.Driver, settings ...string) (*result.Result, error) {
	t.Helper()
	test, err := prepare(d, settings...)
	if err != nil {
		t.Fatal(err)
	}
	return test.Run(t.Context(), run.Options{})
}

// playFaked runs on the real clock, as a bubble fakes it. Goroutines that are left have an hour to end.
func playFaked(t *testing.T, d driver.Driver, settings ...string) (res *result.Result, err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		res, err = play(t, d, settings...)
		time.Sleep(time.Hour)
	})
	return res, err
}

// expect checks the verdict and rules. What begins with a quote must be said somewhere.
func expect(t *testing.T, res *result.Result, verdict result.Verdict, rules ...string) {
	t.Helper()
	if res == nil {
		t.Fatal("there is no result")
	}
	said := strings.Join(res.Notes, "\n")
	for _, reason := range res.Reasons {
		said += "\n" + reason.Text
	}
	if res.Verdict != verdict {
		t.Errorf("the verdict is %s, want %s:\n%s", res.Verdict, verdict, said)
	}
	for _, text := range rules {
		if words, quoted := strings.CutPrefix(text, `"`); quoted {
			if !strings.Contains(said, words) {
				t.Errorf("want %q in:\n%s", words, said)
			}
			continue
		}
		r, err := rule.For(res).ParseRule(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := res.WithLeftOut().Lookup(r.Figure); !ok || !r.Holds(got) {
			t.Errorf("want %s, but it is %v (it has samples: %t)", text, got, ok)
		}
	}
}
