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
		"options.custom_metrics.stalls={kind: meter}":             "counter, distribution or gauge",
		"options.custom_metrics.stalls={kind: counter, base: no}": "must be a counter under",
		"options.preset=quake":                                    `did you mean "quake3"`,
		"options.patterns=[{match: '(?P<valu>.)', metric: rtt}]":  `did you mean "value"`,
		"options.patterns=[{match: a, metric: bytes_up}]":         "measures bytes_up itself",
		"options.patterns=[{match: a, metric: rtt}]":              "rtt is a distribution, so it needs a number",
		"options.patterns=[{match: a}]":                           "it needs a match and a metric",
		"options.vars={a-b: 1}":                                   "cannot name a variable",
		"options.env=['A={var.b}']":                               "unknown placeholder {var.b}",
		"options.log=client.log":                                  "several clients would share",
		"options.server_log=server.log":                           "and there is none",
		"options.may_be_zero=[desyncs]":                           "no pattern is for",
		"options.protocol=sctp":                                   "unknown protocol",
		"options.bots_per_server=4":                               "use bots_per_target",
		"groups.a={options: {ready_timeout: 1s}}":                 "all groups share it",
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

func TestOptionsThatDoNotGoTogetherAreRefused(t *testing.T) {
	for want, settings := range map[string][]string{
		"it would not apply":       {"options.protocol=none", "groups.a={network: 4g}"},
		`from its "start" line`:    {"options.bots_per_process=2", script("command", "say {port}")},
		"has no {address} to give": {"options.protocol=none", script("command", "say {address}")},
		"cannot tell the bots":     {"options.bots_per_process=2", "options.joined_when=in"},
		"give as many, or none":    {script("server", "wait"), "options.bots_per_server=1", "bots=2", "target=127.0.0.1:1"},
	} {
		_, err := drivertest.Prepare(Driver, "", append([]string{script("command", "wait"), "options.ready_when=ready"}, settings...)...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", settings, err, want)
		}
	}
}
