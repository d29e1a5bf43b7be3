package networks_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks"
)

const tick = time.Second / 60

func parse(tb testing.TB, spec string) *networks.Network {
	tb.Helper()
	n, err := networks.Parse(spec, networks.Scope{Tick: tick})
	if err != nil {
		tb.Fatalf("%s: %v", spec, err)
	}
	return n
}

func mentions(t *testing.T, remarks []string, want string) {
	t.Helper()
	if all := strings.Join(remarks, "\n"); !strings.Contains(all, want) {
		t.Errorf("%q does not mention %q", all, want)
	}
}

func refused(t *testing.T, spec, want string) {
	t.Helper()
	if n, err := networks.Parse(spec, networks.Scope{Tick: tick}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s gave %v, %v; want an error with %q", spec, n, err, want)
	}
}

var understood = map[string]string{
	"Perfect":                                                "perfect",
	"rtt: 80 ms, Keep-Order: yes":                            "{rtt: 80ms, keep_order: yes}",
	"{up: {loss: 3%}, rtt: 4 ticks}":                         "{rtt: 4 ticks, up: {loss: 3%}}",
	"{base: broadband, delay: 1ms}":                          "{jitter: 5ms, loss: 0.5%, delay: 1ms}",
	"{base: '{up: {loss: 1%}}', loss: 0}":                    "{loss: 0}",
	"{base: '{events: [{loss: 1%}]}', events: [{loss: 2%}]}": "{events: [{loss: 1%}, {loss: 2%}]}",

	"Net PktLag=100 PktLoss=5":                              "{delay: 100ms, loss: 5%}",
	"qdisc netem 8001: root refcnt 2 limit 1000 delay 80ms": "{delay: 80ms}",
	"netem":                          "perfect",
	"delay 50ms":                     "{delay: 50ms}",
	"netem loss 2 latency 0.05s 500": "{loss: 2%, delay: 50ms, jitter: 500us}",
	"netem distribution normal delay 9ms 3ms":                                "{distribution: normal, delay: 9ms, jitter: 3ms}",
	"netem rate 100kbps":                                                     "{rate: 800kbit, overhead: 14B, limit: 1000}",
	"netem rate 1Mibit -28 limit 9":                                          "{rate: 1Mibit, overhead: \"-14B\", limit: 9}",
	"netem rate 2mbit delay 9ms 3ms":                                         "{rate: 2Mbit, overhead: 14B, delay: 9ms, jitter: 3ms, limit: 1000, keep_order: true}",
	"netem gap 3 reorder 50 delay 9ms":                                       "{reorder_gap: 3, reorder: 50%, delay: 9ms}",
	"netem slot 800us seed 42":                                               "{slot: 800us, seed: 42}",
	"netem loss state 1 2 3 4 5 corrupt .5%":                                 "{loss_model: state 1% 2% 3% 4% 5%, extra_loss: 0.5%}",
	"$ sudo /sbin/tc qdisc add dev $IF root \\\r\n  netem delay 7ms; # slow": "{delay: 7ms}",
}

func TestSpecsAreUnderstood(t *testing.T) {
	for spec, want := range understood {
		if got := parse(t, spec).String(); got != want {
			t.Errorf("%s is %s, want %s", spec, got, want)
		}
	}
}

var faults = map[string]string{
	"":                                  "the network is empty",
	"wifii":                             `did you mean "wifi"?`,
	"rtt=80ms":                          `write settings as "{rtt: 80ms`,
	"missing.txt":                       "missing.txt: no such file",
	"{rtt: 80ms":                        "not valid YAML",
	"{rtt: 80ms} {loss: 1%}":            "not valid YAML",
	"{rtt:80ms}":                        "put a space after the colon",
	"{rtt: 80}":                         "80ms",
	"{rtt: []}":                         "rtt",
	"{rtt: }":                           "rtt",
	"{loss: 0.02}":                      "2%",
	"{loss: 101%}":                      "100%",
	"{loss: 1,5%}":                      "5%",
	"{rtt: 9ms..2ms}":                   "9ms..2ms",
	"{rtt: 2h}":                         "over the limit of 1h",
	"{jiter: 1ms}":                      `did you mean "jitter"?`,
	"{up: {rtt: 1ms}}":                  `up: unknown key "rtt": one direction has no round trip`,
	"{rtt: 1ms, delay: 1ms}":            "set the same thing",
	"{loss: 1%, Loss: 2%}":              "already set at line 1",
	"{rate: 0}":                         "could mean two things",
	"{queue: 100}":                      "for a number of packets, use limit",
	"{offset: 1s}":                      "describes a recording, and there is none",
	"{from: 1s}":                        "belongs in an item of events",
	"{events: 1%}":                      "expected a block of keys",
	"{events: [{from: 1s}]}":            "events.0: the event changes nothing",
	"{events: [{every: 1s, loss: 1%}]}": "every needs for",
	"{events: [{from: 2s, until: 1s, loss: 1%}]}": "ends before it begins",
	"{events: [{every: 1s, for: 2s, loss: 1%}]}":  "lasts longer than",

	"netem delay":                              "a value is missing",
	"netem delay 50 ms":                        "no space between a number and its unit",
	"netem dealy 5ms":                          `did you mean "delay"?`,
	"netem delay 1ms delay 2ms":                "given twice",
	"netem delay -5ms":                         "expected a time",
	"netem loss 120":                           "from 0% to 100%",
	"netem loss 1% ecn":                        "ecn is not modelled",
	"netem delay 9ms gap 5":                    "gap needs reorder",
	"netem reorder 5%":                         "reorder needs a delay",
	"netem delay 9ms distribution normal":      "needs a delay and a jitter",
	"netem delay 9ms 1ms distribution mine":    `"mine" is not modelled`,
	"netem rate 5kbit 20 100 5":                "cell size and cell overhead are not modelled",
	"netem slot 1ms 2ms packets 4":             "packets in a slot is not modelled",
	"netem slot distribution normal 1ms 2ms":   `"slot distribution" is not modelled`,
	"netem loss state 60 10 10 10 60":          "add up to over 100%",
	"tc qdisc add dev lo root tbf rate 1mbit":  "it needs a rate, a burst",
	"tc qdisc del dev lo root netem":           "removes netem",
	"tc qdisc add dev lo root htb":             "htb is not modelled",
	"netem delay 1ms && tc qdisc add dev lo x": "more than one tc command",
}

func TestFaultsAreRefusedWithTheirRemedy(t *testing.T) {
	for spec, want := range faults {
		refused(t, spec, want)
	}
	refused(t, "{events: ["+strings.Repeat("{loss: 1%},", 1001)+"]}", "1,001 items are above the limit of 1,000")
}

func TestSurprisesAreSaid(t *testing.T) {
	mentions(t, parse(t, "netem delay 5ms").Notes(), "apply to each direction")
	mentions(t, parse(t, "netem rate 10kbps").Notes(), "counts bytes, so it is 80kbit")
	for spec, want := range map[string]string{
		"netem loss 10% 25%":         "here 10% is lost",
		"netem delay 100":            "it is microseconds",
		"netem duplicate 1% 50%":     "correlation of netem's duplicate is not modelled",
		"{burst: 3}":                 "burst has no effect without loss",
		"{queue: 1s}":                "queue has no effect without rate",
		"{loss: 75%, burst: 2}":      "bursts of 3 packets",
		"{delay: 5ms, jitter: 20ms}": "more than the delay",
	} {
		mentions(t, parse(t, spec).Warnings(0), want)
	}
}

func TestScopeNamesHidePresets(t *testing.T) {
	own := parse(t, "{rtt: 3ms}")
	scope := networks.Scope{Names: []string{"wifi"}, Lookup: func(string) (*networks.Network, error) { return own, nil }}
	if n, err := networks.Parse("{base: wifi, loss: 1%}", scope); err != nil || n.String() != "{rtt: 3ms, loss: 1%}" {
		t.Errorf("got %v, %v", n, err)
	}
}

// checkSound holds any network to what a run relies on.
func checkSound(t *testing.T, n *networks.Network) {
	t.Helper()
	copied := parse(t, n.String())
	for _, interval := range []time.Duration{time.Millisecond, 3 * time.Hour} {
		_, down := n.Links(5)
		_, other := copied.Links(5)
		for i := range time.Duration(50) {
			fate := down.Send(i*interval, 100)
			if fate != other.Send(i*interval, 100) {
				t.Fatalf("%v reads back as another network, %v", n, copied)
			}
			if fate.Copies > 0 && fate.Due[0] < i*interval {
				t.Fatalf("%v delivers a packet before it is sent: %+v", n, fate)
			}
		}
	}
	n.Warnings(time.Minute)
	n.Spans(time.Minute)
}

func FuzzParse(f *testing.F) {
	for _, specs := range []map[string]string{understood, faults} {
		for spec := range specs {
			f.Add(spec)
		}
	}
	for _, preset := range networks.Presets() {
		f.Add(parse(f, preset.Name).String())
	}
	for _, key := range config.Declared(reflect.TypeFor[networks.Mapping]()).Keys {
		f.Add("{" + key.Name + ": " + key.Go.Tag.Get("example") + "}")
	}
	empty := f.TempDir()
	f.Fuzz(func(t *testing.T, spec string) {
		if strings.Contains(spec, "/") || strings.Contains(spec, `\x`) || strings.Contains(spec, `\u`) {
			t.Skip("it might name a file outside the folder")
		}
		if n, err := networks.Parse(spec, networks.Scope{Tick: tick, Dir: empty}); err == nil {
			checkSound(t, n)
		}
	})
}

func FuzzTC(f *testing.F) {
	for spec := range understood {
		f.Add(strings.TrimPrefix(spec, "netem"))
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		if n, err := networks.Parse("netem "+arguments, networks.Scope{}); err == nil {
			checkSound(t, n)
		}
	})
}
