package profiles

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/loadbot-project/loadbot/internal/config"
)

// assertRoundTrip checks that p, written in either format, loads back as p.
func assertRoundTrip(tb testing.TB, p *Profile) {
	tb.Helper()
	asJSON, err := json.Marshal(p)
	if err != nil {
		tb.Fatal(err)
	}
	meaning := cmp.Options{
		exported,
		cmpopts.IgnoreFields(Profile{}, "AutoTransport", "Warnings", "Dir"),
		cmpopts.IgnoreFields(config.Value{}, "Key"), // the written text shows these
	}
	for _, text := range [][]byte{[]byte(resolved(tb, p)), asJSON} {
		again, err := Parse(text, ".")
		if err != nil {
			tb.Fatalf("%v\nin:\n%s", err, text)
		}
		assertSame(tb, p, again)
		if diff := cmp.Diff(p, again, meaning); diff != "" {
			tb.Errorf("%s\nin:\n%s", diff, text)
		}
		for i, g := range p.Groups {
			if want, got := g.Network.String(), again.Groups[i].Network.String(); got != want {
				tb.Errorf("the network %s came back as %s", want, got)
			}
		}
	}
}

var awkwardProfiles = []string{
	"",
	"target: ['[::1]:7', a.test:1]\nclient: {render_rate: 60Hz}",
	"server: {tick: 7ms}\nduration: 1000 ticks\nclient: {render_rate: 144Hz}",
	"duration: 100 ticks\nseed: 18446744073709551615",
	"groups: {default: {bots: 3, network: lan}}",
	"groups: {'</script><b>&\"|=1+1': {}, 'null': {bots: 0}, '<<': {}, '1': {}, 'a: b #c': {}, 👨\u200d🔬: {}}",
	"options: {a: '010', b: 010, c: 'true', d: ~, e: '', f: \"x\\ny\", g: [[], {}], h: 1.50, i: 2026-01-01}",
	"phases: {after: {from: 1h}, all: {}}",
	"networks: {wifi: {base: wifi, loss: 9%}}\ngroups: {own: {network: wifi}, preset: {network: WiFi}}",
	"network: netem delay 40ms 5ms distribution normal loss 1% rate 2mbit",
	"behaviour: {command: [a, b c], dir: plugins, env: X}\ngroups: {a: {}, b: {behaviour: idle}}",
}

func TestResolvedProfileRoundTrips(t *testing.T) {
	for _, text := range awkwardProfiles {
		t.Run(text, func(t *testing.T) { assertRoundTrip(t, mustLoad(t, text)) })
	}
	names := []string{"testdata/everything.yaml"}
	for _, listing := range Shipped() {
		names = append(names, listing.Name)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			p, err := Load(Request{Name: name, Overrides: set("bots=77")})
			if err != nil {
				t.Fatal(err)
			}
			assertRoundTrip(t, p)
		})
	}
}

func TestManyGroupsAreWrittenWithinTheSizeLimit(t *testing.T) {
	for groups, params := range map[int]int{1000: 1, 90: 300} {
		text := "behaviour: {params: {" + each(params, "param%d: 1,") + "}}\ngroups:\n" + each(groups, "  g%d: {bots: 1, client: {pause: {for: 1s}}}\n")
		p := mustLoad(t, text)
		again, err := Load(Request{Name: "-", Stdin: bytes.NewBufferString(resolved(t, p))})
		if err != nil {
			t.Fatal(err)
		}
		if last := groups - 1; !cmp.Equal(p.Groups[last], again.Groups[last], exported) {
			t.Errorf("%+v came back as %+v", p.Groups[last], again.Groups[last])
		}
	}
}

// each joins format with every number below n.
func each(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}
