//go:build long && linux

package kits

// Each kit has a game in testdata that plays the same part. When a bot starts, it
// reports its address, seed, login and track, and a thousand samples of two metrics, of
// which one is no number. The observed one is first counted with 0. With the var
// "plans" it reports each tick's move and aim, and obeys the buttons hurt, quit
// and crash.

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestKits(t *testing.T) {
	for name, prepare := range map[string]func(*testing.T) build{
		".NET": buildDotnet, "Mono": buildMono, "Node": buildNode, "Godot": buildGodot,
	} {
		t.Run(name, func(t *testing.T) {
			b := prepare(t)
			for name, check := range map[string]func(*testing.T, build){
				"starts and stops": startsAndStops, "plans": followsPlans, "a crash": crashes, "one bot": playsOneBot,
			} {
				t.Run(name, func(t *testing.T) { check(t, b) })
			}
			t.Run("outside loadbot", func(t *testing.T) { doesNothing(t, b) })
			if b.release != nil {
				t.Run("a release build", func(t *testing.T) { doesNothing(t, build{dir: b.dir, command: b.release}, manyBots...) })
			}
		})
	}
}

func folderWith(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(file)), text, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func compile(t *testing.T, dir, compiler string, arguments ...string) {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, compiler), arguments...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "DOTNET_CLI_TELEMETRY_OPTOUT=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// The SDK has no reference for version 2.1, which Unity follows, and which includes this one.
func TestTheCSharpKitNeedsOnlyNetStandard(t *testing.T) {
	dotnet, err := filepath.EvalSymlinks(testenv.Program(t, "dotnet"))
	if err != nil {
		t.Fatal(err)
	}
	references, _ := filepath.Glob(filepath.Join(filepath.Dir(dotnet), "sdk/*/ref/netstandard.dll")) // fails only for a bad pattern
	if len(references) == 0 {
		testenv.Missing(t, "the .NET SDK's netstandard.dll")
	}
	compile(t, folderWith(t, "Loadbot.cs"), "csc", "-noconfig", "-nostdlib", "-reference:"+references[0],
		"-target:library", "-warnaserror", "-langversion:8", "-define:LOADBOT", "-doc:Loadbot.xml", "Loadbot.cs")
}

func buildDotnet(t *testing.T) build {
	t.Helper()
	dir := folderWith(t, "Loadbot.cs", "testdata/Game.cs", "../../examples/dotnet/Game.csproj")
	compile(t, dir, "dotnet", "build", "--disable-build-servers", "-o", "bin")
	return build{dir: dir, command: []string{"dotnet", "bin/Game.dll"}}
}

func buildMono(t *testing.T) build {
	t.Helper()
	dir := folderWith(t, "Loadbot.cs", "testdata/Game.cs")
	compile(t, dir, "csc", "-warnaserror", "-langversion:8", "-define:DEBUG", "-out:debug.exe", "Loadbot.cs", "Game.cs")
	compile(t, dir, "csc", "-warnaserror", "-langversion:8", "-out:release.exe", "Loadbot.cs", "Game.cs")
	return build{dir: dir, command: []string{"mono", "debug.exe"}, release: []string{"mono", "release.exe"}}
}

func buildNode(t *testing.T) build {
	t.Helper()
	dir, node := folderWith(t, "loadbot.mjs", "testdata/game.mjs"), testenv.Program(t, "node")
	return build{dir: dir, command: []string{node, "game.mjs"}, release: []string{"env", "NODE_ENV=production", node, "game.mjs"}}
}

func buildGodot(t *testing.T) build {
	t.Helper()
	dir := folderWith(t, "loadbot.gd", "testdata/game.gd", "../../examples/godot/project.godot")
	return build{dir: dir, command: []string{testenv.Program(t, "godot3-server"), "--script", "game.gd"}}
}

var manyBots = []string{"LOADBOT_BOT=3", "LOADBOT_BOTS_PER_PROCESS=10"}

const startOrder = `{"start": %d, "address": "127.0.0.1:40007", "seed": 2147483647}`

// wantBeginning checks what a game reports as a bot starts.
func wantBeginning(t *testing.T, g *game, bot int, login string) {
	t.Helper()
	g.awaitStory(bot, "joined")
	g.awaitSum(bot, "port", 40007)
	g.awaitSum(bot, "seed", 2147483647)
	g.awaitSum(bot, "counted", 1000)
	g.awaitSum(bot, "observed", 999*0.5)
	if host, got := g.samples(bot, "port")[0].Cause, g.samples(bot, "seed")[0].Cause; host != "127.0.0.1" || got != login {
		t.Errorf("its host is %q and its login %q, want %q", host, got, login)
	}
	if counted, observed := len(g.samples(bot, "counted")), len(g.samples(bot, "observed")); counted > 3 || observed > 15 {
		t.Errorf("a thousand samples took %d and %d lines", counted, observed)
	}
	for _, l := range g.samples(bot, "observed") {
		if slices.ContainsFunc(l.Values, func(value *float64) bool { return value != nil && *value > 0.5 }) {
			t.Error("observations were summed")
		}
	}
	for what, match := range map[string]func(line) bool{
		"the bad value":  func(l line) bool { return is(l.Bot, bot) && slices.Contains(l.Values, nil) },
		"its own server": func(l line) bool { return is(l.Bot, bot) && l.Connect == "127.0.0.1:7" },
		"its track": func(l line) bool {
			return is(l.Bot, bot) && reflect.DeepEqual(l.Track, &track{Position: [3]float64{1, 2}, From: [3]float64{3, 4}, Ago: 50, Others: []struct{ ID int }{{7}}})
		},
		"a sample of no bot": func(l line) bool { return l.Metric == "launches" && l.Bot == nil },
		"a peer's sample":    func(l line) bool { return l.Peer == "127.0.0.1:9" && *l.Values[0] == 2.5 },
	} {
		if n := len(g.matching(match)); n != 1 {
			t.Errorf("%d lines tell %s", n, what)
		}
	}
}

func startsAndStops(t *testing.T, b build) {
	t.Helper()
	g := b.start(t, manyBots...)
	g.tell(`{"start": 3, "address": "127.0.0.1:40007", "seed": 2147483647, "data": {"User Name": "Zoë \"\\\u003c\t"}, "saved": {"ticket": "票"}}`)
	g.tell(`{"an order of a later loadbot": [true, null]}`)
	g.tell(startOrder, 4)
	wantBeginning(t, g, 3, "Zoë \"\\<\t票")
	wantBeginning(t, g, 4, "")

	g.tell(`{"stop": 3}`)
	g.tell(`{"stop": 99}`)
	g.awaitStory(3, "joined left")
	g.tell(startOrder, 3)
	g.awaitStory(3, "joined left joined")
	// The next life begins before this one has had time to end.
	g.tell(`{"stop": 4}`+"\n"+startOrder, 4)
	g.awaitStory(4, "joined left joined")

	g.input.Close()
	if err := g.finish(); err != nil {
		t.Errorf("a closed input gave %v: %s", err, g.errors.String())
	}
	for bot, want := range map[int]string{3: "joined left joined left", 4: "joined left joined left", 99: ""} {
		if got := g.story(bot); got != want || len(g.samples(bot, "late")) > 0 {
			t.Errorf("bot %d %s, with %d samples after a stop", bot, got, len(g.samples(bot, "late")))
		}
	}
}

const (
	stand = `{"ticks":1,"move":[0,0,0],"buttons":[]}`
	// walk goes 3 × 0.5 + 2 × 0.25, and aims 2 × (4e9 + 1.5) + (3 + 1).
	walk = `{"plan":{"steps":[{"ticks":3,"move":[0.5,-1,0],"buttons":[]},{"ticks":2,"move":[2.5e-1,0,0],"buttons":["fire"],"aim":{"target":4000000000,"error":1.5}},` +
		`{"ticks":1,"move":[0,0,0],"buttons":[],"aim":{"point":[1,2,3],"error":1}},` + stand + `],"wake":[]}%s}`
)

func awaitViews(g *game, bot, count int) *view {
	g.t.Helper()
	g.await("a view", func() bool { return len(g.views(bot)) == count })
	return g.views(bot)[count-1].View
}

func wantWalk(g *game, bot int) {
	g.t.Helper()
	awaitViews(g, bot, 2)
	g.awaitSum(bot, "moved", 2)
	g.awaitSum(bot, "aimed", 8e9+7)
}

func followsPlans(t *testing.T, b build) {
	t.Helper()
	g := b.start(t, append(manyBots, "LOADBOT_VAR_PLANS=yes")...)
	g.tell(startOrder, 3)
	g.tell(startOrder, 4)
	awaitViews(g, 4, 1)
	first := awaitViews(g, 3, 1)
	if self := first.Self; self.ID != 1 || self.Position != [3]float64{1.5, -2} || self.Stats["health"] != 80 ||
		len(first.Others) != 1 || first.Others[0].ID != 4e9 || *first.Others[0].Alive {
		t.Errorf("its view is %+v", first)
	}
	g.tell(walk, `,"bot":3`)
	wantWalk(g, 3)

	g.tell(`{"plan":{"steps":[{"ticks":1,"move":[0,0,0],"buttons":["hurt"]},{"ticks":1000000,"move":[0,0,0],"buttons":[]}],"wake":["hurt"]},"bot":3}`)
	if events := awaitViews(g, 3, 3).Events; !reflect.DeepEqual(events, []event{{"hurt", 7, 20}}) {
		t.Errorf("it was woken with %+v", events)
	}
	g.tell(`{"plan":{"steps":[{"ticks":9,"move":[0,0,0],"buttons":["quit"]}],"wake":[]},"bot":3}`)
	g.awaitStory(3, "joined left")

	g.input.Close()
	if err := g.finish(); err != nil || len(g.views(3)) != 3 || len(g.views(4)) != 1 || len(g.samples(4, "moved")) > 0 {
		t.Errorf("it ended with %v, after %d and %d views", err, len(g.views(3)), len(g.views(4)))
	}
}

// The kit must neither keep the process alive nor call a crash a leaving.
func crashes(t *testing.T, b build) {
	t.Helper()
	g := b.start(t, append(manyBots, "LOADBOT_VAR_PLANS=yes")...)
	g.tell(startOrder, 3)
	awaitViews(g, 3, 1)
	g.tell(`{"plan":{"steps":[{"ticks":9,"move":[0,0,0],"buttons":["crash"]}],"wake":[]},"bot":3}`)
	if err := g.finish(); err == nil || g.ctx.Err() != nil || g.story(3) != "joined" || sum(g.samples(3, "last_words")) != 1 {
		t.Errorf("it ended with %v; its bot %s, and had %d last words", err, g.story(3), len(g.samples(3, "last_words")))
	}
}

func playsOneBot(t *testing.T, b build) {
	t.Helper()
	env := []string{
		"LOADBOT_BOT=3", "LOADBOT_BOTS_PER_PROCESS=1", "LOADBOT_ADDRESS=127.0.0.1:40007", "LOADBOT_BOT_SEED=2147483647",
		"LOADBOT_DATA_USER_NAME=ann", "LOADBOT_SAVED_TICKET=17", "LOADBOT_VAR_PLANS=yes",
	}
	g := b.start(t, env...)
	wantBeginning(t, g, 3, "ann17")
	awaitViews(g, 3, 1)
	g.tell(walk, "")
	wantWalk(g, 3)
	// Without options.plans it has no input at all, so the end of that stops nothing.
	g.tell(`{"plan":{"steps":[{"ticks":50,"move":[0,0,0],"buttons":[]},{"ticks":1,"move":[1,0,0],"buttons":["quit"]}],"wake":[]}}`)
	g.input.Close()
	if err := g.finish(); err != nil || g.story(3) != "joined left" || sum(g.samples(3, "moved")) != 3 {
		t.Errorf("it ended with %v; its bot %s, and moved %v", err, g.story(3), sum(g.samples(3, "moved")))
	}
	if len(g.matching(func(l line) bool { return is(l.Left, 3) && is(l.Bot, 3) })) != 1 {
		t.Error("its left does not name the bot twice, and so would pass for a logger's")
	}
}

func doesNothing(t *testing.T, b build, env ...string) {
	t.Helper()
	g := b.start(t, env...)
	g.tell(startOrder, 3)
	if err := g.finish(); err != nil || len(g.lines) > 0 {
		t.Errorf("it ended with %v, having printed %+v", err, g.lines)
	}
}
