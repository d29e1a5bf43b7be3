package exec

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/path"
)

func TestWhatBelongsOnTheLink(t *testing.T) {
	t.Setenv("DISPLAY", "localhost:10.0")
	r := reach{
		allows: func(name string) bool { return strings.HasPrefix(name, "198.51.100.") },
		direct: []netip.AddrPort{netip.MustParseAddrPort("127.0.0.1:5432"), netip.MustParseAddrPort("198.51.100.9:0"), netip.MustParseAddrPort("203.0.113.1:7777")},
	}
	target := path.At(netip.MustParseAddrPort("203.0.113.1:7777"))
	for to, want := range map[string]standing{
		"203.0.113.1:7777": underTest, "203.0.113.1:8080": underTest, "198.51.100.1:1": underTest, "127.0.0.1:5433": underTest, "[::1]:1": underTest,
		"127.0.0.1:5432": exempt, "198.51.100.9:1": exempt, "127.0.0.53:53": exempt, "127.0.0.1:6010": exempt, "255.255.255.255:1": exempt, "224.0.0.251:5353": exempt,
		"127.255.255.255:1": exempt, "203.0.113.2:7777": foreign,
	} {
		for _, r.virtual = range []bool{false, true} {
			if got := r.standingOf(netip.MustParseAddrPort(to), target); got != want {
				t.Errorf("%s has the standing %d, want %d (on the virtual clock: %v)", to, got, want, r.virtual)
			}
		}
	}
}

func TestBadLinksAreRefused(t *testing.T) {
	for want, settings := range map[string][]string{
		"unknown value":              {"options.links=al"},
		"there is no link":           {"options.links=address", "options.protocol=none"},
		"with many bots":             {"options.links=all", "options.bots_per_process=2"},
		"neither HOST:PORT nor HOST": {`options.direct=["5432"]`},
		"write it like":              {`options.direct=["db:postgres"]`},
		"give the client {address}":  {"options.links=all"},
	} {
		_, err := drivertest.Prepare(Driver, "", append(settings, script("command", "wait"), "options.ready_when=ready", script("server", "wait"))...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v, want %q", settings, err, want)
		}
	}
}

func TestAClientThatLoadsNoLibraryGetsItsNearEndAsTheTarget(t *testing.T) {
	r := runBrief(t, script("command", "join-at {target}", "wait"), "network={rtt: 100ms}", "stay=1s", "options.direct=[no..such]")
	r.Want("rtt.min", 100-slack, 2000)
	r.WantNote("is written in Go")
	r.WantNote("cannot be looked up")
	if r.Links != linksAddress || len(r.Flows) != 1 || r.Flows[0].Protocol != "udp" {
		t.Errorf("the links are %q, and the flows %v", r.Links, r.Flows)
	}
}
