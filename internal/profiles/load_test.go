package profiles

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/config"
)

const ms = time.Millisecond

// exported compares what a caller sees, but for networks and positions.
var exported = cmp.Options{
	cmpopts.IgnoreUnexported(Profile{}),
	cmpopts.IgnoreFields(Profile{}, "Name", "Defaults", "Options", "Networks"),
	cmpopts.IgnoreFields(Group{}, "Network"),
	cmpopts.IgnoreUnexported(Group{}), cmpopts.EquateEmpty(),
	cmpopts.IgnoreTypes(config.Pos{}),
	cmpopts.IgnoreFields(config.Value{}, "Quoted", "Overrides"),
}

func TestDefaults(t *testing.T) {
	want := &Profile{
		Dir: ".", Seed: 1, Duration: 20 * time.Second, Clock: Real, Transport: VNet, AutoTransport: true,
		Driver: "arena", LateFramesAllowed: 0.1,
		Server: driver.ServerSettings{
			MaxPlayers: 10_000, Tick: time.Second / 60, SnapshotEvery: 3, MatchSize: 12, Map: "arena", Starved: driver.Repeat,
			MaxQueue: 60, Timeout: 5 * time.Second, MaxRewind: 350 * ms, Extrapolate: true, Damage: true,
		},
		Groups: []Group{{
			Name: "default", Bots: 240, Behaviour: Behaviour{Name: "skirmish"}, NetworkSpec: config.Text("broadband"),
			Join: Join{Over: time.Second, Timeout: 8 * time.Second, RetryAfter: time.Second},
			Client: driver.ClientSettings{
				Timeout: 5 * time.Second, Pacer: driver.Decay, MaxDilation: 0.05, BufferDecay: 2, MinBuffer: 1, MaxBuffer: 8,
				StartLead: true, Window: 64, Interpolation: 100 * ms, PredictImpactsBelow: 220 * ms, Tolerance: 0.001,
			},
		}},
	}
	if diff := cmp.Diff(want, mustLoad(t, ""), exported); diff != "" {
		t.Error(diff)
	}
}

func TestEveryKeyInEveryFormat(t *testing.T) {
	client := driver.ClientSettings{
		Timeout: 4 * time.Second, Pacer: driver.Adaptive, MaxDilation: 0.07, BufferDecay: 0.5, MinBuffer: 2, MaxBuffer: 9,
		Window: 32, Redundancy: 3, Frame: 40 * ms, Interpolation: 50 * ms, ClockDrift: -2e-4, PredictImpactsBelow: 150 * ms, Tolerance: 0.02,
	}
	slow := client
	slow.Frame, slow.Pause = time.Second/30, driver.Pause{For: 500 * ms, Every: 10 * time.Second, At: time.Second}
	join := Join{After: time.Second, Over: 2 * time.Second, Timeout: 3 * time.Second, RetryAfter: time.Second}
	param := func(key, text string) *config.Value {
		return &config.Value{Kind: config.Map, Key: "params", Items: []*config.Value{{Kind: config.Scalar, Key: key, Text: text}}}
	}
	want := &Profile{
		Dir: "testdata", Seed: 7, Duration: 40 * time.Second, Warmup: 2 * time.Second, Clock: Virtual, Transport: VNet,
		BotsPerTarget: 64, AllowTargets: []string{"10.0.0.0/8"}, Driver: "mine", LateFramesAllowed: 0.025,
		Server: driver.ServerSettings{
			MaxPlayers: 500, Tick: 16 * ms, SnapshotEvery: 2, MatchSize: 6, Map: "open", Starved: driver.Wait,
			MaxQueue: 30, Timeout: 6 * time.Second, MaxRewind: 160 * ms,
		},
		Groups: []Group{
			{Name: "Zürich", Bots: 180, Behaviour: Behaviour{Name: "strafe"}, NetworkSpec: config.Text("wifi"), Join: join, Client: client},
			{
				Name: "train", Bots: 60, Behaviour: Behaviour{Name: "hold-keys", Params: param("hold", "20 ticks")}, NetworkSpec: config.Text("tunnel"),
				Join: Join{After: 5 * time.Second, Over: 10 * time.Second, Timeout: 3 * time.Second, RetryAfter: time.Second},
				Stay: 30 * time.Second, Rejoin: true, Client: slow,
			},
			{
				Name: "mine", Bots: 24, NetworkSpec: config.Text("lan"), Join: join, Client: client,
				Behaviour: Behaviour{
					Name: "camper", Command: []string{"./my-plugin", "--fast"}, Dir: "testdata",
					Env: []string{"MY_TOKEN"}, Params: param("maxRange", "1.5"),
				},
			},
			{Name: "apart", Bots: 12, Behaviour: Behaviour{Name: "skirmish", Process: true}, NetworkSpec: config.Text("lan"), Join: join, Client: client},
		},
		Phases:     []Phase{{Name: "calm", From: 20 * time.Second, Until: 28 * time.Second}},
		Thresholds: []Threshold{{Rule: "input_queue_delay.p99 < 100ms"}, {Rule: "corrections{group=train,phase=calm}.rate < 0.5"}},
	}
	for _, extension := range []string{".yaml", ".json", ".toml"} {
		t.Run(extension, func(t *testing.T) {
			got, err := Load(Request{Name: "testdata/everything" + extension})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got, exported, cmpopts.IgnoreFields(Profile{}, "Warnings")); diff != "" {
				t.Error(diff)
			}
			for _, part := range []string{"rtt: 80ms", "jitter: 10ms", "loss: 1%", "up: {loss: 3%}", "for: 4 ticks"} {
				if tunnel := got.Groups[1].Network.String(); !strings.Contains(tunnel, part) {
					t.Errorf("the tunnel lacks %q: %s", part, tunnel)
				}
			}
		})
	}
}

func TestAutoTransport(t *testing.T) {
	for text, want := range map[string]Transport{"": VNet, "clock: virtual": Direct, "target: game.test:1": UDP, "transport: udp": UDP} {
		if got := mustLoad(t, text).Transport; got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestTargetHasAPerfectNetworkUnlessOneIsNamed(t *testing.T) {
	p := mustLoad(t, "target: game.test:1\ngroups: {near: {}, far: {network: 4g}}")
	if near, far := p.Groups[0].NetworkSpec.Text, p.Groups[1].NetworkSpec.Text; near != "perfect" || far != "4g" {
		t.Errorf("got %s and %s", near, far)
	}
}

func TestShippedProfilesLoadWithoutWarnings(t *testing.T) {
	for _, listing := range Shipped() {
		p, err := Load(Request{Name: listing.Name})
		if err != nil {
			t.Errorf("%s: %v", listing.Name, err)
			continue
		}
		if len(p.Warnings) > 0 {
			t.Errorf("%s: %q", listing.Name, p.Warnings)
		}
		if !strings.HasPrefix(string(shippedText(listing.Name)), "# "+listing.Summary) || listing.Summary == "" {
			t.Errorf("%s does not begin with a comment that sums it up", listing.Name)
		}
	}
}

func TestDefaultRulesAreForTheArena(t *testing.T) {
	rules := func(settings ...string) int {
		p, err := Load(Request{Overrides: set(settings...)})
		if err != nil {
			t.Fatal(err)
		}
		return len(p.Thresholds)
	}
	if rules() == 0 || rules("driver=arena") != rules() {
		t.Errorf("the arena has %d rules, and %d when it is named", rules(), rules("driver=arena"))
	}
	if kept, own := rules("driver=other"), rules("driver=other", "thresholds=rtt.p99 < 1s"); kept != 0 || own != 1 {
		t.Errorf("another driver keeps %d rules, and %d of its one own", kept, own)
	}
}

func TestFindingTheProfile(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "mine.yaml", "bots: 3")
	writeFile(t, "default/x", "")
	for name, want := range map[string]string{
		"mien.yaml":   "mien.yaml: no such file: did you mean mine.yaml?",
		"far/ab.yaml": "far/ab.yaml: no such file: check the path",
		"mine":        `"mine" is neither a file nor a shipped profile: did you mean "mine.yaml"?`,
		"defualt":     `"defualt" is neither a file nor a shipped profile: did you mean "default"?`,
		"./default":   "./default: this is a folder: name a file in it",
		"-":           "standard input is empty: did the command before it fail?",
	} {
		_, err := Load(Request{Name: name, Stdin: strings.NewReader("\n")})
		assertFaults(t, err, want)
	}
	if p, err := Load(Request{Name: "default"}); err != nil || p.Bots() != 240 {
		t.Errorf("a folder hid the shipped profile: %v", err)
	}
	if p, err := loadFile(t, "default", "bots: 3"); err != nil || p.Bots() != 3 {
		t.Errorf("the shipped profile hid a file: %v", err)
	}
}

const pingLog = `PING game.test (192.0.2.1) 56(84) bytes of data.
64 bytes from 192.0.2.1: icmp_seq=1 ttl=57 time=20.0 ms
64 bytes from 192.0.2.1: icmp_seq=2 ttl=57 time=30.0 ms
64 bytes from 192.0.2.1: icmp_seq=3 ttl=57 time=40.0 ms
`

func TestPathsHoldFromWhereTheyAreWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "load tests/p.yaml", "target: '@hosts.txt'\nnetwork: ping.txt\nbehaviour: {command: ./plugin}")
	for dir, host := range map[string]string{"load tests": "beside.test:1", ".": "here.test:1"} {
		writeFile(t, dir+"/hosts.txt", host)
		writeFile(t, dir+"/ping.txt", pingLog)
	}
	paths := func(settings ...string) string {
		p, err := Load(Request{Name: "load tests/p.yaml", Overrides: set(settings...)})
		if err != nil {
			t.Fatal(err)
		}
		assertRoundTrip(t, p)
		return filepath.ToSlash(fmt.Sprintf("%s %s %s", p.Targets, p.Groups[0].Network.Files(), p.Groups[0].Behaviour.Dir))
	}
	if got, want := paths(), "[beside.test:1] [load tests/ping.txt] load tests"; got != want {
		t.Errorf("in the file: got %s, want %s", got, want)
	}
	if got, want := paths("options.a=1", "network.loss=1%"), "[beside.test:1] [load tests/ping.txt] load tests"; got != want {
		t.Errorf("adjusted by flags: got %s, want %s", got, want)
	}
	if got, want := paths("target=@hosts.txt", "network=ping.txt", "behaviour.command=./plugin"), "[here.test:1] [ping.txt] ."; got != want {
		t.Errorf("in flags: got %s, want %s", got, want)
	}
}

func TestCheckAddsItsFaultsToTheProfiles(t *testing.T) {
	_, err := Load(Request{Name: "-", Stdin: strings.NewReader("bots: many\nthresholds: [nonsense]"), Check: func(p *Profile) error {
		return fmt.Errorf("%s: %s with %d bots", p.Thresholds[0].Pos, p.Thresholds[0].Rule, p.Bots())
	}})
	assertFaults(t, err, "standard input:1: bots: …", "standard input:2: nonsense with 240 bots")

	refusal := errors.New("refused")
	if p, err := Load(Request{Check: func(*Profile) error { return refusal }}); p != nil || !errors.Is(err, refusal) {
		t.Errorf("got %v, %v", p, err)
	}
}

func TestWithStartsAgainFromTheText(t *testing.T) {
	p := mustLoad(t, "duration: 100 ticks\nserver: {tick: 10ms}", "bots=5")
	before := resolved(t, p)
	var wg sync.WaitGroup
	for n := 1; n <= 8; n++ {
		wg.Go(func() {
			derived, err := p.With(fmt.Sprintf("server.tick=%dms", n))
			if err != nil || derived.Duration != time.Duration(n)*100*ms || derived.Bots() != 5 {
				t.Errorf("at %d ms: %+v, %v", n, derived, err)
			}
		})
	}
	wg.Wait()
	if resolved(t, p) != before {
		t.Error("With changed the profile that it was called on")
	}
	_, err := p.With("client.windw=1", "seed")
	assertFaults(t, err, "seed: expected KEY=VALUE…", `client.windw=1: unknown key "windw": did you mean "window"?`)
}

func TestWithReadsNoFileAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "hosts.txt", "game.test:1")
	writeFile(t, "ping.txt", pingLog)
	p := mustLoad(t, "target: '@hosts.txt'\nnetworks: {log: {recording: ping.txt}}\ngroups: {a: {network: log}, b: {network: ping.txt}}")
	if err := errors.Join(os.Remove("hosts.txt"), os.Remove("ping.txt")); err != nil {
		t.Fatal(err)
	}
	derived, err := p.With("seed=2", "groups.a.network.loss=1%")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(derived.Targets, derived.Files()); got != "[game.test:1] [ping.txt]" {
		t.Errorf("got %s", got)
	}
	if a := derived.Groups[0].Network.String(); !strings.Contains(a, "loss: 1%") {
		t.Errorf("the change was lost: %s", a)
	}
}

func TestNetworkForms(t *testing.T) {
	for text, want := range map[string]string{
		"network: {rtt: 80ms}":                                             "{rtt: 80ms}",
		"network: netem delay 40ms":                                        "{delay: 40ms}",
		"network: b\nnetworks: {b: a, a: {rtt: 9ms}}":                      "{rtt: 9ms}",
		"networks: {broadband: {rtt: 9ms}}":                                "{rtt: 9ms}",
		"network: {base: a, loss: 1%}\nnetworks: {a: {rtt: 9ms}}":          "{rtt: 9ms, loss: 1%}",
		"network: perfect\nnetworks: {perfect: {base: perfect, rtt: 9ms}}": "{rtt: 9ms}",
	} {
		if got := mustLoad(t, text).Groups[0].Network.String(); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestGroupsBehaviourAdjustsOrReplacesTheDefault(t *testing.T) {
	p := mustLoad(t, `
behaviour: {name: sniper, process: true, params: {a: 1}}
groups:
  inherits: {}
  adjusts: {behaviour: {params: {b: 2}}}
  replaces: {behaviour: idle}
  plugin: {behaviour: {command: ./x}}`)
	var got []string
	for _, g := range p.Groups {
		got = append(got, fmt.Sprintf("%s %v %v", g.Behaviour.Name, g.Behaviour.Process, g.Behaviour.Params.Keys()))
	}
	if diff := cmp.Diff([]string{"sniper true [a]", "sniper true [b]", "idle false []", " false []"}, got); diff != "" {
		t.Error(diff)
	}
}
