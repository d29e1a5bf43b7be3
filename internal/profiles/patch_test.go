package profiles_test

import (
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/profiles"
)

func TestPatchSaysAllThatTheFileNeeds(t *testing.T) {
	const grouped = "groups: {home: {bots: 3}, train: {bots: 1, client: {min_buffer: 3, window: 8}}}"
	for _, c := range []struct{ text, settings, want string }{
		{"client: {window: 8}", "client.min_buffer=2 client.max_dilation=2%", "client:\n  max_dilation: 2%\n  min_buffer: 2\n"},
		{"client: {min_buffer: 2}", "client.min_buffer=2", "client:\n  min_buffer: 2\n"},
		{"network: wifi", "network.rtt=80ms", "network:\n  base: wifi\n  rtt: 80ms\n"},
		{"network: {rtt: 9ms, loss: 1%}", "network.rtt=80ms", "network:\n  rtt: 80ms\n"},
		{"network: {rtt: 9ms, loss: 1%}", `network={"rtt":80ms}`, "network: # in place of the whole block\n  rtt: 80ms\n"},
		{"behaviour: hold-keys", "behaviour.params.hold=1s", "behaviour:\n  name: hold-keys\n  params:\n    hold: 1s\n"},
		{"bots: 5", "bots=8", "bots: 8\n"},
		{grouped, "bots=8", "groups:\n  home:\n    bots: 6\n  train:\n    bots: 2\n"},
		{grouped, "client.min_buffer=2", "groups:\n  train:\n    client:\n      min_buffer: 2\nclient:\n  min_buffer: 2\n"},
	} {
		p, err := profiles.Parse([]byte(c.text), ".")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := p.Patch(strings.Fields(c.settings)...); err != nil || string(got) != c.want {
			t.Errorf("%s on %s: got %q, %v; want %q", c.settings, c.text, got, err, c.want)
		}
	}
}
