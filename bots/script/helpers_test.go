package script

import (
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/bots/internal/skate"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// onSkate lets a group of scripts play skate's server, which is inside the tester and so quick.
var onSkate = drivertest.WithStarter{Driver: skate.Driver{}, Starter: Driver}

// write saves files, given as pairs of a name and a text, and returns the first one's path.
func write(tb testing.TB, files ...string) string {
	tb.Helper()
	dir := tb.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o666); err != nil {
			tb.Fatal(err)
		}
	}
	return filepath.Join(dir, files[0])
}

const skater = "../../examples/script/skater.ts"

func scripted(file string) string {
	return "groups={all: {bots: 2, driver: script, options: {script: '" + file + "', vars: {n: 5, id: '007'}, custom_metrics: {seen: {kind: gauge}, things: {kind: counter}}}}}"
}

var briefly = []string{"clock=virtual", "join.over=0s", "warmup=0s", "duration=3s", "behaviour=hold-keys", "network=perfect"}

func playFile(tb testing.TB, file string, settings ...string) drivertest.Result {
	tb.Helper()
	return drivertest.Run(tb, onSkate, "", append(append([]string{scripted(file)}, briefly...), settings...)...)
}

// playBody plays a script that has joined, and keeps the server talking. Its body begins on line 2.
func playBody(tb testing.TB, body string, settings ...string) drivertest.Result {
	tb.Helper()
	const start = "export default function (bot: any) { const socket = bot.udp(); setInterval(() => socket.send(new Uint8Array(4)), 50); bot.joined();\n"
	return playFile(tb, write(tb, "bot.ts", start+body+"\n}"), settings...)
}
