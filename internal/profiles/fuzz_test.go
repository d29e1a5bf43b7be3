package profiles

import (
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// leavesTheFolder matches what might name a file outside the test's own folder.
var leavesTheFolder = regexp.MustCompile(`/|\\[xuU]`)

// assertSound holds for any input: it is refused in printable lines, or it
// round-trips.
func assertSound(t *testing.T, p *Profile, err error) {
	t.Helper()
	if err == nil {
		assertRoundTrip(t, p)
		return
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if line == "" || units.Printable(line) != line {
			t.Errorf("a fault cannot be shown: %q", line)
		}
	}
}

func fuzzFormat(f *testing.F, extension string, seeds ...string) {
	f.Helper()
	for _, seed := range append(seeds, sample(f, extension)) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		text, err := textfile.Decode(strings.NewReader(input), "p", maxFileBytes)
		if err != nil || leavesTheFolder.Match(text) {
			return
		}
		var found config.Faults
		s, ok := newSource("p"+extension, text, ".", maxFileBytes, &found)
		if !ok {
			assertSound(t, nil, found)
			return
		}
		p, err := s.profile(found)
		assertSound(t, p, err)
	})
}

func FuzzYAML(f *testing.F) {
	fuzzFormat(f, ".yaml", append(awkwardProfiles, "x-a: &a {bots: 1}\ngroups: {b: {<<: *a}}", "network: {loss: 1,5%}", "a:\n\tb")...)
}

func FuzzJSON(f *testing.F) {
	fuzzFormat(f, ".json", `{"bots": 1, "options": {"a": [null, 1e3, "\n"]},}`)
}

func FuzzTOML(f *testing.F) {
	fuzzFormat(f, ".toml", "[[options.a]]\nb.c = 1\n[[options.a]]\n[options.a.d]\ne = [{f = 1979-05-27}]")
}

func FuzzSetting(f *testing.F) {
	text := sample(f, ".yaml")
	base := sync.OnceValues(func() (*Profile, error) { return Parse([]byte(text), ".") })
	for _, seed := range []string{
		"bots=5", "client={window: 3}", "groups.train.network.events.0.loss=5%", "behaviour.params.a.0=x",
		"options.slots.2=3", "networks.wifi.rtt=1s", "phases.calm={from: 1s}", "thresholds.0=a", "groups.mine.behaviour.command.1=x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, setting string) {
		p, err := base()
		if err != nil {
			t.Fatal(err)
		}
		if !leavesTheFolder.MatchString(setting) {
			p, err = p.With(setting)
			assertSound(t, p, err)
		}
	})
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"a.test:1", "[::1]:07", "[fe80::1%eth0]:1", "udp://a:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if address, err := parseAddress(text); err == nil {
			if again, err := parseAddress(address); again != address {
				t.Errorf("%q came back as %q, %v", address, again, err)
			}
		}
	})
}
