package funcs_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

func TestSteeringFunctionsKeepsTheirConnections(t *testing.T) {
	for network, game := range map[string]funcs.Game{
		"udp": {Metrics: pingMetrics, Play: ping("udp"), Serve: serveEcho},
		"tcp": {Metrics: pingMetrics, Play: ping("tcp"), Serve: serveStreams, Streams: true},
	} {
		t.Run(network, func(t *testing.T) {
			test, err := prepare(driverOf(game), "duration=4s", "phases={before: {until: 900ms}, after: {from: 3s}}")
			if err != nil {
				t.Fatal(err)
			}
			far, err := test.Profile().ParseNetwork("{rtt: 200ms}")
			if err != nil {
				t.Fatal(err)
			}
			synctest.Test(t, func(t *testing.T) {
				control := test.NewControl()
				for at, change := range map[time.Duration]run.Change{time.Second: {Bots: new(1), Network: far}, 2 * time.Second: {Bots: new(5)}} {
					time.AfterFunc(at, func() {
						if err := control.Steer("default", change); err != nil {
							t.Error(err)
						}
					})
				}
				res, err := test.Run(t.Context(), run.Options{Control: control})
				if err != nil {
					t.Fatal(err)
				}
				expect(t, res, result.Pass, "bots_joined.count == 7", "rtt{phase=before}.p50 < 50ms", "rtt{phase=after}.min >= 199ms", "rtt{phase=after}.count > 200")
			})
		})
	}
}
