package script

import (
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

func TestAScriptGivesTheFiguresOfTheSameGameInGo(t *testing.T) {
	rough := []string{"duration=8s", "network={rtt: 120ms, jitter: 20ms, loss: 10%}", "client.pause={at: 3s, for: 1s}"}
	for _, pacer := range []string{"client.pacer=decay", "client.pacer=adaptive"} {
		fromScript := playFile(t, skater, append(rough, pacer)...)
		fromGo := playFile(t, skater, append(rough, pacer, "groups={all: {bots: 2, driver: skate}}")...)
		fromScript.Want("corrections.count", 2, 100)
		if fromGo.Digest == "" || fromScript.Digest != fromGo.Digest {
			t.Errorf("with %s the script's digest is %q, and Go's %q", pacer, fromScript.Digest, fromGo.Digest)
		}
	}
}

func TestAPerfectLinkHasNoCorrections(t *testing.T) {
	if r := playFile(t, skater, "thresholds=[corrections.count == 0, snapshots.count > 100]"); r.Verdict != result.Pass {
		t.Error("it did not pass")
	}
}

func TestTimeAndChanceComeFromTheRun(t *testing.T) {
	const body = `const began = Date.now(), from = performance.now();
		setTimeout(() => bot.observe("seen", Date.now() - began + performance.now() - from), 1000);
		clearTimeout(setTimeout(() => bot.fail("it was cleared"), 10));
		bot.count("things", Math.floor(Math.random() * 1e6));`
	first, again, other := playBody(t, body), playBody(t, body), playBody(t, body, "seed=2")
	first.Want("seen.mean", 2000, 2000)
	first.Want("bots_dropped.count", 0, 0)
	if n := first.Figure("things.count"); n != again.Figure("things.count") || n == other.Figure("things.count") {
		t.Error("Math.random does not follow from the seed")
	}
}

func TestAScriptHasItsValuesAndNothingOfTheMachine(t *testing.T) {
	r := playBody(t, `const text = new TextDecoder().decode(new TextEncoder().encode("aé€").subarray(1));
		const all = globalThis as any;
		console.log(bot.number, bot.vars, text, typeof all.process, typeof all.require, typeof all.fetch, eval("1\n//# sourceMappingURL=file:///missing.map"));`)
	r.WantNote(`0 {"id":"007","n":5} é€ undefined undefined undefined 1`)
}

func TestAScriptImportsFilesAndPackages(t *testing.T) {
	r := playFile(t, write(t,
		"bot.js", "\uFEFFimport twice from 'twice';\r\nimport { n } from './lib/n';\r\n"+
			"export default async (bot) => { await new Promise((go) => setTimeout(go, 5)); bot.joined(); bot.count('things', twice(n)); bot.leave(); }",
		"lib/n.ts", "export const n: number = 21;",
		"node_modules/twice/index.js", "module.exports = (n) => 2 * n;"))
	r.Want("things.count", 84, 84)
	r.Want("bots_joined.count", 2, 2)
	r.Want("bots_dropped.count", 0, 0)
}

func TestABehaviourSeesWhatTheScriptShows(t *testing.T) {
	r := playBody(t, `const view = {self: {position: [0, 0]}, others: [{id: 7, position: [30, 0]}]};
		setInterval(() => bot.count("things", bot.step(view).aim?.target === 7 ? 1 : 0), 1000 / 60);`, "behaviour=sniper")
	r.Want("things.count", 100, 360)
}

func TestARuleOnWhatNoScriptRecordedProvesNothing(t *testing.T) {
	for body, want := range map[string]result.Verdict{"": result.Invalid, `bot.count("things", 0)`: result.Pass} {
		if r := playBody(t, body, "thresholds=[things.count == 0]"); r.Verdict != want {
			t.Errorf("%q gave %s", body, r.Verdict)
		}
	}
	if r := playBody(t, "", "thresholds=[corrections.count == 0]"); r.Verdict != result.Invalid {
		t.Errorf("a script that does not predict gave %s", r.Verdict)
	}
}

func TestAScriptTimesOut(t *testing.T) {
	const outage = "network={events: [{from: 1s, until: 9s, loss: 100%}]}"
	for _, r := range []drivertest.Result{playFile(t, skater, outage, "duration=9s"), playBody(t, "", outage, "duration=9s")} {
		r.Want("bots_dropped{cause=timed out}.count", 2, 2)
	}
	playFile(t, write(t, "bot.ts", "export default () => {}")).Want("bots_failed{cause=bot sent nothing}.count", 2, 2)
}

func TestTheNoteSaysThatLinesAreLeftOut(t *testing.T) {
	playBody(t, `for (let i = 1; i <= 30; i++) console.log("line", i);`).WantNote("line 20\n    … and more")
}

func TestProgressShowsNoCorrectionsOfAScriptThatDoesNotPredict(t *testing.T) {
	file := write(t, "bot.ts", "export default (bot: any) => { bot.joined(); }")
	test, err := drivertest.Prepare(onSkate, "", append([]string{scripted(file)}, briefly...)...)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(test.Lineup().Unproven, metric.Corrections) {
		t.Error("a count of 0 is taken for a measurement")
	}
}
