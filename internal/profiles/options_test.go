package profiles

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/driver"
)

type testOptions struct {
	Password string         `key:"password"`
	Fast     bool           `key:"fast"`
	Slots    []int          `key:"slots"`
	Ratio    float64        `key:"ratio"`
	Margin   time.Duration  `key:"input_margin"`
	Weights  map[string]int `key:"weights"`
	Lobby    struct {
		Region string `key:"region"`
	} `key:"lobby"`
}

func TestOptionsDecodeOverTheirDefaults(t *testing.T) {
	t.Setenv("LOADBOT_OPTIONS_INPUT_MARGIN", "2 ticks")
	p := mustLoad(t, "server: {tick: 10ms}\noptions: {Password: 007, fast: yes, slots: 4, weights: {EU.west: 1}}", "options.lobby.region=eu")
	got := testOptions{Ratio: 0.5, Slots: []int{1, 2}}
	if err := p.Settings().Options.Decode(&got); err != nil {
		t.Fatal(err)
	}
	want := testOptions{Password: "007", Fast: true, Slots: []int{4}, Ratio: 0.5, Margin: 20 * ms, Weights: map[string]int{"EU.west": 1}}
	want.Lobby.Region = "eu"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOptionsAreCheckedAsStrictlyAsTheRest(t *testing.T) {
	options := mustLoad(t, "options:\n  pasword:\n  input_margin: 5\n  slots: [1, x]\n  lobby: {area: eu}").Settings().Options
	assertFaults(t, options.Decode(new(testOptions)),
		`standard input:3: options: unknown key "pasword": did you mean "password"?`,
		"standard input:4: options.input_margin: 5 has no unit…",
		"standard input:5: options.slots.1: expected a whole number…",
		`standard input:6: options.lobby: unknown key "area"…`)
	assertFaults(t, mustLoad(t, "options:\n  pasword:").Settings().Options.Decode(new(struct{})), `standard input:3: options: unknown key "pasword": the arena driver takes no options`)
	assertFaults(t, options.Decode(testOptions{}), "options are decoded into a pointer to a struct…")
}

func TestASecretFromAVariableIsNeverWritten(t *testing.T) {
	const secret = `["hunter2 é\`
	t.Setenv("LOADBOT_OPTIONS_PASSWORD", secret)
	t.Setenv("LOADBOT_OPTIONS_FAST", "true")
	p := mustLoad(t, "options: {password: old}")
	var got testOptions
	if err := p.Settings().Options.Decode(&got); err != nil || got.Password != secret {
		t.Errorf("the driver got %q, %v", got.Password, err)
	}
	if text := resolved(t, p); !strings.Contains(text, `options: {password: "{env.LOADBOT_OPTIONS_PASSWORD}", fast: true}`) {
		t.Errorf("got:\n%s", text)
	}
}

func TestAGroupsOptionsLieOverTheProfiles(t *testing.T) {
	const text = "options: {fast: true, slots: [1, 2], weights: {a: 1, b: 1}}\ngroups:\n  old: {bots: 2}\n  new: {bots: 3, options: {slots: 9, weights: {b: 2}}}"
	loaded := mustLoad(t, text, "options.weights.c=3")
	for _, p := range []*Profile{loaded, mustLoad(t, resolved(t, loaded))} {
		groups := p.Settings().Run.Groups
		var got testOptions
		if err := groups[1].Options.Decode(&got); err != nil || groups[0].Options != nil || groups[1].Bots != 3 {
			t.Fatalf("got %+v, %v", groups, err)
		}
		if diff := cmp.Diff(testOptions{Fast: true, Slots: []int{9}, Weights: map[string]int{"a": 1, "b": 2, "c": 3}}, got); diff != "" {
			t.Error(diff)
		}
	}
}

// usedBy is a game in which only the group of this name uses any setting.
type usedBy string

func (u usedBy) Unused(_, group string, _ driver.ClientSettings) string {
	if group == string(u) {
		return ""
	}
	return "no use"
}

func TestUnusedLeavesOutDefaultsThatAFileSpellsOut(t *testing.T) {
	p := mustLoad(t, "client: {window: 64, min_buffer: 2}\ngroups:\n  a: {behaviour: idle}\n  b: {}", "client.pacer=decay")
	const want = "[standard input:4: behaviour reaches nothing: no use --set client.pacer=decay: client.pacer reaches nothing: no use " +
		"standard input:2: client.min_buffer reaches nothing: no use]"
	if got := fmt.Sprint(p.UnusedSettings(usedBy(""))); got != want {
		t.Errorf("got %s", got)
	}
	if got := mustLoad(t, resolved(t, mustLoad(t, ""))).UnusedSettings(usedBy("")); got != nil {
		t.Errorf("a resolved profile has %v", got)
	}
	if got := p.UnusedSettings(usedBy("b")); len(got) != 1 || !strings.Contains(got[0], "behaviour") {
		t.Errorf("where one group uses all, got %v", got)
	}
}

func TestOptionsHonourTheTagsOfBehaviours(t *testing.T) {
	type tagged struct {
		Slots int           `key:"slots" default:"4" max:"8"`
		Wait  time.Duration `key:"wait" min:"2 ticks"`
		Mode  *string       `key:"mode" choices:"udp,tcp"`
	}
	var got tagged
	if err := mustLoad(t, "").Settings().Options.Decode(&got); err != nil || got != (tagged{Slots: 4}) {
		t.Errorf("got %+v, %v", got, err)
	}
	assertFaults(t, mustLoad(t, "options: {slots: 9, wait: 1ms, mode: sctp}").Settings().Options.Decode(&got),
		"…options.slots: 9 is above the limit of 8", "…options.wait: 1ms is too small: write 2 ticks or more", "…options.mode: expected udp or tcp…")
}
