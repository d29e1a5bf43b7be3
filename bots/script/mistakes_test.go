package script

import (
	"testing"

	"github.com/dlclark/regexp2/v2"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
)

// playSnapshots gives a client 60 snapshots a second. Their fields may use n, which counts them, and newest, the last input sent.
func playSnapshots(t *testing.T, rules, snapshot string, settings ...string) drivertest.Result {
	t.Helper()
	return playBody(t, predicts+`let n = 0, newest = 0; const kept = {v: 0};
		const c = bot.predict({...rules, send(first: number, inputs: any[]) { newest = first + inputs.length - 1; }, `+rules+`});
		setInterval(() => { c.snapshot({state: 0, `+snapshot+`}); n++; }, 1000 / 60);`, settings...)
}

func TestAServerThatIgnoresInputsDropsItsBots(t *testing.T) {
	const ignored = "bots_dropped{cause=inputs not acknowledged}.count"
	playSnapshots(t, "", "ack: 0").Want(ignored, 2, 2)
	playSnapshots(t, "", "ack: Math.min(newest, 30)", "duration=8s").Want(ignored, 2, 2)
	playSnapshots(t, "", "ack: n < 150 ? 0 : newest", "duration=8s").Want("bots_dropped.count", 0, 0)
	playSnapshots(t, "", "ack: newest", "duration=8s", "client.pause={at: 1s, for: 6s}").Want("bots_dropped.count", 0, 0)
}

func TestCountsThatGoBackAreNamed(t *testing.T) {
	const back = "bots_dropped{cause=snapshots went back}.count"
	playSnapshots(t, "", "ack: (newest || 65500) % 65536").Want(back, 2, 2)
	playSnapshots(t, "", "ack: newest, repeated: n === 20 ? 1 : 0").Want(back, 2, 2)
	playSnapshots(t, "", "ack: n % 2 ? 0 : newest").Want("bots_dropped.count", 0, 0)
}

func TestAScriptMayPredictAfterItHasJoined(t *testing.T) {
	if r := playSnapshots(t, "", "ack: newest", "client.min_buffer=3"); len(r.Notes) > 0 {
		t.Errorf("the notes are %q", r.Notes)
	}
}

func TestAnInputThatIsOverwrittenIsNamed(t *testing.T) {
	playSnapshots(t, "input() { kept.v = n >> 4; return kept; }", "ack: newest").WantNote("return a new object")
	playSnapshots(t, "input: () => kept", "ack: newest").Want("bots_dropped.count", 0, 0)
	playSnapshots(t, "input: (step: any) => step", "ack: newest").Want("bots_dropped.count", 0, 0)
}

func TestPrintedBytesAreMasked(t *testing.T) {
	r := playBody(t, `const packet = new TextEncoder().encode("\x01" + bot.data.password);
		console.log({in: packet.buffer.slice(0, 1)}, new DataView(packet.buffer, 0, 1), new Float32Array([2]), packet);`,
		"data="+write(t, "users.csv", "user,password\nann,Hunter2Hunter2xyz\nbob,Swordfish99Swordq\n"))
	r.WantNote(`{"in":"0x01"} "0x01" {"0":2} "0x01***`)
}

func TestAnEndlessMatchThrows(t *testing.T) {
	lower(t, &regexp2.DefaultMatchTimeout, regexp2.DefaultMatchTimeout/50)
	t.Cleanup(regexp2.StopTimeoutClock)
	r := playBody(t, `if (bot.number === 0) setTimeout(function match() { /^(?=a)(a+)+\1$/.test("a".repeat(50) + "!"); }, 1500);`)
	r.WantNote("RangeError: match timeout")
}
