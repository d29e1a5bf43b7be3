package script

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/result"
)

func TestAScriptThatCannotBeBuiltIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"export default function () {\n\n  const = 1;\n}": "bot.ts:3:9: Expected identifier",
		"export function play() {}":                       "has no default export",
		"import fs from 'node:fs'; export default fs":     `bot.ts:1:16: Could not resolve "node:fs"`,
		"import s from './notes.txt'; export default s":   "a script reads no other file",
	} {
		_, err := drivertest.Prepare(onSkate, "", scripted(write(t, "bot.ts", text, "notes.txt", "")))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestAnExceptionDropsItsBotAlone(t *testing.T) {
	r := playBody(t, `interface Unused { x: number }
		function aim(target: any) {
			return target.x;
		}
		setTimeout(function shoot() { if (bot.number === 1) aim(undefined); }, 1000);`)
	r.Want("bots_dropped.count", 1, 1)
	r.WantNote("the script of bot 1 threw TypeError: Cannot read property 'x' of undefined\n    at aim (bot.ts:4)\n    at shoot (bot.ts:6)")
}

const predicts = `const rules = {tickRate: 60, input: () => 1, step: (s: any) => s, distance: () => 0, send() {}};`

func TestMistakesAreNamed(t *testing.T) {
	for body, want := range map[string]string{
		`bot.count("thing")`:                           `did you mean "things"`,
		`bot.observe("things", 1)`:                     "things is a counter",
		`bot.observe("seen", NaN)`:                     "a sample must be a number",
		`socket.send({})`:                              "must be a typed array",
		`Promise.reject(new Error("lost"))`:            "Error: lost\n    at",
		`const f = (): any => f(); f()`:                "went over 2000 deep",
		`bot.predict({})`:                              "input must be a function",
		predicts + `bot.predict(rules).snapshot({})`:   "ack must be a number",
		`throw {toString() { throw new Error("no") }}`: "a value that has no text",
		predicts + `const c = bot.predict(rules), s = {ack: 0, state: {}}; c.snapshot(s); c.snapshot(s)`:                          "give each snapshot a new state",
		predicts + `const c = bot.predict({...rules, distance: () => NaN}), s = {ack: 0, state: 0}; c.snapshot(s); c.snapshot(s)`: "what distance returns",
	} {
		r := playBody(t, body)
		r.Want("bots_dropped.count", 2, 2)
		r.WantNote(want)
	}
}

func wantInvalid(t *testing.T, r drivertest.Result, reason string) {
	t.Helper()
	if r.Verdict != result.Invalid || !strings.Contains(fmt.Sprint(r.Reasons), reason) {
		t.Errorf("the run must be invalid, and say %q", reason)
	}
}

func lower[T any](t *testing.T, limit *T, to T) {
	t.Helper()
	was := *limit
	*limit = to
	t.Cleanup(func() { *limit = was })
}

func TestAnEndlessLoopEndsTheRun(t *testing.T) {
	lower(t, &callMax, 500*time.Millisecond)
	r := playBody(t, `bot.count("things", 1); setTimeout(function spin() { for (;;) try { for (;;); } catch {} }, 1500);`)
	wantInvalid(t, r, "without returning in spin (bot.ts:2)")
	r.Want("things.count", 2, 2)
}

func TestARunawayAllocationEndsTheRun(t *testing.T) {
	lower(t, &heapBytesMax, 30e6)
	lower(t, &callMax, time.Minute)
	r := playBody(t, `bot.count("things", 1); setTimeout(function hoard() { for (const all = []; ; ) all.push(new ArrayBuffer(1e4)); }, 1500);`)
	wantInvalid(t, r, "past the limit of 32MB in hoard (bot.ts:2)")
	r.Want("things.count", 2, 2)
}

func TestAKeyThatNeedsAMissingFieldEndsTheRun(t *testing.T) {
	r := playBody(t, predicts+`bot.predict(rules).snapshot({ack: 0, state: 0, queued: 0})`, "client.buffer_decay=4")
	wantInvalid(t, r, "client.buffer_decay: it needs the field repeated")
}

// The tester's server is in memory here, so nothing could be sent even if the check were gone.
func TestAScriptGoesOnlyWhereItIsAllowed(t *testing.T) {
	for _, open := range []string{`bot.udp("192.0.2.1:9")`, `bot.tcp("192.0.2.1:9")`, `bot.webSocket("ws://192.0.2.1/")`} {
		playBody(t, "try { "+open+" } catch {}").Want("bots_dropped{cause=target not allowed}.count", 2, 2)
	}
}
