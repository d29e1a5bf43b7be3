package exec

import (
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
)

func TestBadOptionsAreRefusedWithTheRemedy(t *testing.T) {
	for setting, want := range map[string]string{
		"options.command=[]":                                      "options.command: name the client",
		"options.command=./client --headless":                     "list the program and each argument apart",
		"options.command=[no-such-client]":                        `write "./no-such-client"`,
		"options.command=[./exec.go]":                             "cannot run",
		script("command", "{adress}"):                             `"{address}"`,
		script("server", "{bot}"):                                 "options.server: unknown placeholder {bot}",
		"options.env=[=1]":                                        "neither NAME nor NAME=VALUE",
		"options.metrics=[corections]":                            `did you mean "corrections"`,
		"options.metrics=[join_time]":                             "measures join_time itself",
		"options.custom_metrics.rtt={kind: distribution}":         "list it under options.metrics",
		"options.custom_metrics.stalls={kind: gauge}":             "counter or distribution",
		"options.custom_metrics.stalls={kind: counter, base: no}": "must be a counter under",
		"options.schema.buttons=[fire, fire]":                     "twice",
		"options.schema.dimensions=[w]":                           "not x, y or z",
		"options.schema.tick_rate=0":                              "from 1 to 1000",
		"thresholds=[corrections.rate < 1]":                       "corrections",
		"clock=virtual":                                           "use --clock real",
	} {
		_, err := drivertest.Prepare(Driver, "", script("command", "wait"), "options.ready_when=ready", setting)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", setting, err, want)
		}
	}
}
