package run

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/internal/result"
)

func TestASilenceThatABotLeavesInIsMeasured(t *testing.T) {
	const profile = "clock: virtual\nbots: 4\nduration: 10s\nnetwork: {rtt: 40ms, events: [{from: 6s, until: 10s, loss: 100%}]}\n"
	for name, settings := range map[string][]string{"at the end": nil, "after its stay": {"duration=12s", "join.over=0s", "stay=9900ms"}} {
		t.Run(name, func(t *testing.T) {
			res := ran(t, prepared(t, arena(), profile+"thresholds: [snapshot_gap.max < 200ms]", settings...), Options{})
			expectVerdict(t, res, result.Fail, "snapshot_gap.max < 200ms was broken")
			expect(t, res, "snapshot_gap.max > 3.9s", "snapshot_gap.max < 4.1s", "bots_dropped.count == 0")
			expectVerdict(t, ran(t, prepared(t, arena(), profile, settings...), Options{}), result.Invalid, "the bots")
		})
	}
}

func TestMissingTicksCannotPassUnlessARuleAllowsThem(t *testing.T) {
	const profile = virtualEcho + "bots: 4\nduration: 10s\nnetwork: {rtt: 40ms, events: [{from: 6s, until: 10s, loss: 100%}]}\n"
	res := ran(t, prepared(t, &echo{}, profile), Options{})
	expectVerdict(t, res, result.Invalid, "the simulated network kept them from the bots")
	// Four bots missed four seconds at 60 Hz, less what was on its way.
	expect(t, res, "ticks_missing{cause=network}.count > 940", "ticks_missing.count <= 960")
	expectVerdict(t, ran(t, prepared(t, &echo{}, profile+"thresholds: [ticks_missing.count < 1000]"), Options{}), result.Pass, "")
}

func TestASpikeOnABotsFirstInputsIsNotLaidOnTheServer(t *testing.T) {
	const profile = "clock: virtual\nbots: 1\nduration: 3s\nnetwork: {rtt: 40ms, events: [{from: 70ms, for: 1s, direction: up, extra_delay: 600ms}]}"
	expect(t, ran(t, prepared(t, arena(), profile), Options{}), "ticks_missing{cause=network}.count > 30", "ticks_missing{cause=server}.count == 0")
}

func TestTicksAreMissingWhenTheyWereDue(t *testing.T) {
	const profile = "clock: virtual\nbots: 1\nduration: 4s\nwarmup: 2s\n"
	res := ran(t, prepared(t, arena(), profile+"network: {rtt: 40ms, events: [{from: 70ms, for: 1s, direction: up, loss: 100%}]}"), Options{})
	expectVerdict(t, res, result.Pass, "")
	expect(t, res, "ticks_missing.count == 0")

	res = ran(t, prepared(t, arena(), profile+"phases: {third: {from: 2s, until: 3s}}\nnetwork: {rtt: 40ms, events: [{from: 1s, until: 4s, loss: 100%}]}"), Options{})
	expect(t, res, "ticks_missing.count >= 114", "ticks_missing.count <= 126", "ticks_missing{phase=third}.count >= 54", "ticks_missing{phase=third}.count <= 66")
}

func TestASlowFirstFrameIsNotLaidOnTheServer(t *testing.T) {
	expect(t, ran(t, prepared(t, arena(), "clock: virtual\nbots: 6\nduration: 3s\nclient: {render_rate: 2Hz}"), Options{}), "ticks_missing.count == 0")
}

func TestMissingTicksThatTheRulesLeaveOutAreNotExcused(t *testing.T) {
	const profile = virtualEcho + "duration: 4s\ngroups: {near: {bots: 1}, far: {bots: 1, network: {events: [{from: 2s, until: 4s, loss: 100%}]}}}\n"
	for rule, excused := range map[string]bool{"ticks_missing{group=near}.count == 0": false, "ticks_missing{group=far}.count < 200": true} {
		res := ran(t, prepared(t, &echo{}, profile, "thresholds.0="+rule), Options{})
		if (res.Verdict == result.Pass) != excused {
			t.Errorf("with %s, the verdict is %s for %q", rule, res.Verdict, res.Reasons)
		}
	}
}

func TestASpanThatIsCutShortBreaksNoLeastCount(t *testing.T) {
	// Slices of 300 ms do not divide the time, so the last span lasts 2.75 s.
	const profile = "clock: virtual\nbots: 1\nnetwork: perfect\nwarmup: 1s\nduration: 4950ms\nthresholds: ['player_ticks{window=3s}.count >= 175']"
	expectVerdict(t, ran(t, prepared(t, arena(), profile), Options{}), result.Pass, "")
}

func TestABotThatCannotResumeIsDropped(t *testing.T) {
	test := prepared(t, arena(), `
clock: virtual
bots: 1
duration: 40s
behaviour: idle
server: {tick: 1ms, timeout: 1m}
client: {timeout: 1m}
network: {rtt: 40ms, events: [{from: 1s, until: 36s, loss: 100%}]}
`)
	if warnings := strings.Join(test.Warnings(), "\n"); !strings.Contains(warnings, "server.timeout acts as 24s") {
		t.Errorf("the warnings are %q, want the real time-out", warnings)
	}
	expectVerdict(t, ran(t, test, Options{}), result.Fail, "1 of 1 bots lost the connection")
}

func TestADownlinkMTUIsNamed(t *testing.T) {
	res := ran(t, prepared(t, arena(), "clock: virtual\nbots: 24\nduration: 7s\nserver: {match_size: 24}\nnetwork: {rtt: 40ms, down: {mtu: 300B}}"), Options{})
	if notes := strings.Join(res.Notes, "\n"); !strings.Contains(notes, "the downlink dropped packets that were larger than its MTU") || strings.Contains(notes, "uplink") {
		t.Errorf("the notes are %q, want the downlink's MTU and not the uplink", notes)
	}
}

func TestEveryTickIsReportedOrMissing(t *testing.T) {
	ms := func(t *rapid.T, label string, from, to int) time.Duration {
		return time.Duration(rapid.IntRange(from, to).Draw(t, label)) * time.Millisecond
	}
	rapid.Check(t, func(rt *rapid.T) {
		tick, rtt, duration := ms(rt, "tick", 8, 33), ms(rt, "rtt", 0, 200), ms(rt, "duration", 3000, 8000)
		var events []string
		for range rapid.IntRange(1, 3).Draw(rt, "outages") {
			until := min(ms(rt, "until", 100, 9000), duration)
			events = append(events, fmt.Sprintf("{from: %v, until: %v, direction: %s, loss: 100%%}",
				max(until-ms(rt, "for", 50, 6000), 0), until, rapid.SampledFrom([]string{"up", "down", "both"}).Draw(rt, "direction")))
		}
		res := ran(t, prepared(t, arena(), fmt.Sprintf(
			"clock: virtual\nbots: 2\nbehaviour: hold-keys\nseed: %d\nduration: %v\nrejoin: %t\nserver: {tick: %v, starved: %s}\nnetwork: {rtt: %v, loss: %d%%, events: [%s]}",
			rapid.IntRange(1, 1000).Draw(rt, "seed"), duration, rapid.Bool().Draw(rt, "rejoin"), tick,
			rapid.SampledFrom([]string{"repeat", "wait"}).Draw(rt, "starved"), rtt, rapid.IntRange(0, 10).Draw(rt, "loss"), strings.Join(events, ", "))), Options{})

		count := func(name string) time.Duration { return time.Duration(res.Metrics.Count(name)) }
		connected := time.Duration(res.BotMicroseconds) * time.Microsecond
		accounted := tick * (count("player_ticks") + count("journal_overflow") + count("ticks_missing"))
		// What is under way may go uncounted, and so may the ticks for which each start holds its first input.
		slack := count("bots_joined")*(250*time.Millisecond+2*rtt+16*tick) + count("resyncs")*2*tick
		if (connected - accounted).Abs() > slack {
			rt.Errorf("the bots were connected for %v, and %v is accounted for, want that within %v", connected, accounted, slack)
		}
		if unreported := connected - tick*count("player_ticks"); res.Verdict == result.Pass && unreported > slack+connected/50 {
			rt.Errorf("the run passed with no figures for %v of %v", unreported, connected)
		}
	})
}

func TestOnlyALinkThatWasDownIsSaidToHaveHadAnOutage(t *testing.T) {
	for loss, want := range map[string]string{"100%": "the downlink had an outage", "99%": "the downlink lost many packets in a row"} {
		profile := "clock: virtual\nbots: 1\nduration: 4s\nclient: {timeout: 1s}\nnetwork: {events: [{from: 1s, direction: down, loss: " + loss + "}]}"
		if notes := strings.Join(ran(t, prepared(t, arena(), profile), Options{}).Notes, "\n"); !strings.Contains(notes, want) {
			t.Errorf("with a loss of %s, the notes are %q, want %q", loss, notes, want)
		}
	}
}

func TestALongGapCountsInEachPhaseThatItLiesIn(t *testing.T) {
	const profile = virtualEcho + "bots: 1\nduration: 9s\nwarmup: 3s\nphases: {first: {from: 4s, until: 5500ms}, storm: {from: 5500ms, until: 8s}}\n" +
		"network: {rtt: 40ms, events: [{from: 1s, until: 3100ms, loss: 100%}, {from: 5s, until: 8s, loss: 100%}]}\n"
	expect(t, ran(t, prepared(t, &echo{}, profile), Options{}), "downlink_gap{phase=storm}.max > 3s", "downlink_gap{phase=first}.max > 450ms", "downlink_gap{phase=first}.max < 550ms")
	expect(t, ran(t, prepared(t, &echo{}, profile, "duration=4900ms", "phases={}"), Options{}), "downlink_gap.max < 200ms")
}
