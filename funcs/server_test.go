package funcs_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

var shotsAndHits = metric.Set{Standard: []metric.ID{metric.Shots, metric.HitsConfirmed}}

func TestAServerGivesASampleToABotByItsAddress(t *testing.T) {
	serve := func(_ context.Context, server *funcs.Server) error {
		conn, err := server.ListenPacket()
		for packet := make([]byte, 1); err == nil; {
			_, from, err := conn.ReadFrom(packet)
			if err != nil {
				return err
			}
			server.RecorderFor(from).Count(metric.Shots, server.Now(), int(packet[0]))
		}
		return err
	}
	play := func(ctx context.Context, bot *funcs.Bot) error {
		conn, server := bot.DialPacket()
		bot.Joined()
		_, err := conn.WriteTo([]byte{byte(10 + bot.Number)}, server)
		<-ctx.Done()
		return err
	}
	res, _ := playFaked(t, driverOf(funcs.Game{Serve: serve, Play: play, Metrics: shotsAndHits}), "groups={a: {bots: 1}, b: {bots: 2}}", "duration=200ms")
	expect(t, res, result.Pass, "shots{group=a}.count == 10", "shots{group=b}.count == 23")
}

func TestServeKeepsWhatTheServerRecords(t *testing.T) {
	d := driverOf(funcs.Game{Play: ping("udp"), Metrics: shotsAndHits, Serve: func(ctx context.Context, server *funcs.Server) error {
		conn, err := server.ListenPacket()
		if err == nil {
			server.RecorderFor(conn.LocalAddr()).Count(metric.Shots, server.Now(), 7)
			<-ctx.Done()
		}
		return err
	}})
	for rule, verdict := range map[string]result.Verdict{"shots.count == 7": result.Pass, "hits_confirmed.count == 0": result.Invalid} {
		p, err := profiles.Parse(fmt.Appendf(nil, `{"driver": %q, "thresholds": [%q]}`, d.Name(), rule), "")
		if err != nil {
			t.Fatal(err)
		}
		server, err := run.PrepareStandalone(p, []driver.Driver{d})
		if err != nil {
			t.Fatal(err)
		}
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			res, _ := server.Serve(ctx, run.ServeOptions{Address: "127.0.0.1:0", Listening: func(string) {}})
			expect(t, res, verdict)
		})
	}
}

func TestAKeyThatNoFunctionReadsDrawsAWarning(t *testing.T) {
	test, err := prepare(driverOf(funcs.Game{Serve: serveEcho, Play: ping("udp"), Keys: []string{"client.pause"}}),
		"client.window=8", "client.pause.for=1s", "client.timeout=2s")
	if err != nil {
		t.Fatal(err)
	}
	if warnings := test.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "client.window reaches nothing") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestABotThatGotNoAnswerIsToldSo(t *testing.T) {
	for _, patience := range []time.Duration{time.Second, time.Hour} {
		res, _ := playFaked(t, driverOf(funcs.Game{Serve: serveEcho, Play: func(ctx context.Context, bot *funcs.Bot) error {
			conn, server := bot.DialPacket()
			_, err := conn.WriteTo([]byte{1}, server)
			waiting, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			<-waiting.Done()
			return err
		}}), "network={loss: 100%}")
		expect(t, res, result.Fail, "bots_failed{cause=no answer}.count == 3")
	}
}

func TestAReplayOutsideATestNamesTheWay(t *testing.T) {
	test, err := prepare(driverOf(funcs.Game{Serve: serveEcho, Play: ping("udp")}))
	if err == nil {
		_, err = test.Replay(t.Context(), engine.Tracer{}, run.Options{})
	}
	if !strings.Contains(fmt.Sprint(err), "call loadbottest.Explain") {
		t.Errorf("got %v", err)
	}
}
