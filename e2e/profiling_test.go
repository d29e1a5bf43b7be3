//go:build unix

package e2e

import (
	"bytes"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func parseProfile(t *testing.T, data []byte) *profile.Profile {
	t.Helper()
	p, err := profile.ParseData(data)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// tagfocus keeps the samples whose label matches, as pprof's flag does.
func tagfocus(p *profile.Profile, key, pattern string) *profile.Profile {
	focused := p.Copy()
	focused.FilterSamplesByTag(func(s *profile.Sample) bool {
		return slices.ContainsFunc(s.Label[key], regexp.MustCompile(pattern).MatchString)
	}, nil)
	return focused
}

// samplesIn counts the samples that have a matching function on their stack.
func samplesIn(p *profile.Profile, function string) (n int64) {
	focused := p.Copy()
	focused.FilterSamplesByName(regexp.MustCompile(function), nil, nil, nil)
	for _, s := range focused.Sample {
		n += s.Value[0]
	}
	return n
}

func TestTagfocusIsolatesTheTickLoop(t *testing.T) {
	t.Parallel()
	// Both sides are given work, so that neither can go unsampled.
	run := start(t, "run --driver hobbled --set options.work=2ms --set options.bot_work=200us --bots 12 --duration 1h",
		unhurried, "--cpuprofile cpu.pprof --metrics :0")
	run.reaches("match_ticks_total", 100)
	run.reaches("bot_frames_total", 1000)
	run.stop()
	all := parseProfile(t, run.file("cpu.pprof"))
	const tickWork, botWork = `hobbledProbe\)\.Enter`, `hobbledBot\.dawdle`
	for _, focus := range []struct{ key, pattern, has, lacks string }{
		{"system", ".", tickWork, `loadbot/(bots|plugins)|` + botWork},
		{"part", "server", tickWork, `loadbot/(bots|plugins)|` + botWork},
		{"part", "bots", botWork, `loadbot/server|` + tickWork},
	} {
		focused := tagfocus(all, focus.key, focus.pattern)
		kept, total, strays := samplesIn(focused, focus.has), samplesIn(all, focus.has), samplesIn(focused, focus.lacks)
		if total == 0 || kept != total || strays > 0 {
			t.Errorf("-tagfocus %s=%s keeps %d of its %d samples, and %d of others", focus.key, focus.pattern, kept, total, strays)
		}
	}
}

func TestGoroutinesOfLibrariesAreLabelledToo(t *testing.T) {
	t.Parallel()
	run := start(t, "run --bots 2 --duration 1h --pprof :0 --metrics :0", unhurried)
	run.reaches("plans_total", 2)
	all := parseProfile(t, []byte(fetch(run.says(`pprof at (\S+)\n`)+"goroutine")))
	for part, library := range map[string]string{"plugins": `grpc|pluginhost\.\(\*lane\)\.courier`, "links": `vnet\.\(\*Router\)\.Start`} {
		if labelled, total := samplesIn(tagfocus(all, "part", part), library), samplesIn(all, library); total == 0 || labelled != total {
			t.Errorf("%d of the %d goroutines in %s have the label part=%s", labelled, total, library, part)
		}
	}
	run.stop()
}

func TestSummaryAndProfileNameTheSlowSystem(t *testing.T) {
	t.Parallel()
	s := serve(t, "--driver hobbled --set options.work=4ms --cpuprofile cpu.pprof")
	s.play("--bots 4")
	s.reaches("match_ticks_total", 100)
	if dearest := s.stop().says(`by system +(\w+)`); dearest != slowSystem {
		t.Errorf("the summary puts %s first, want %s", dearest, slowSystem)
	}
	ticks := tagfocus(parseProfile(t, s.file("cpu.pprof")), "system", ".")
	slow, all := samplesIn(tagfocus(ticks, "system", slowSystem), `e2e\.burn`), samplesIn(ticks, ".")
	t.Logf("%d of %d samples", slow, all)
	if slow <= all/2 {
		t.Errorf("%s has %d of the tick loop's %d samples", slowSystem, slow, all)
	}
}

func TestSpikeIsAmongTheSlowestTicksWithItsTrace(t *testing.T) {
	t.Parallel()
	s := serve(t, "--driver hobbled --set options.work=100ms --set options.every=500 --set server.tick=4ms",
		"--set server.timeout=1m --trace-slow 50ms --out out --verbose")
	s.join()
	s.reaches("match_ticks_total", 510)
	summary := s.stop().stdout.String()
	for _, tick := range s.saved().Ticks.Slowest {
		if tick.System != slowSystem || tick.SystemMs < 100 {
			continue
		}
		if trace := s.file(tick.Trace); !bytes.HasPrefix(trace, []byte("go 1.")) || !bytes.Contains(trace, []byte("of it in "+slowSystem)) {
			t.Errorf("%s is not a trace that marks the spike", tick.Trace)
		}
		if !strings.Contains(summary, tick.Trace) {
			t.Errorf("the summary does not name %s", tick.Trace)
		}
		return
	}
	t.Error("the spike is not among the slowest ticks")
}

func TestBothCommandsRecordAndServeProfiles(t *testing.T) {
	t.Parallel()
	const flags = "--cpuprofile cpu.pprof --memprofile mem.pprof --trace all.trace --trace-slow 1s --pprof :0 --metrics :0"
	s := serve(t, flags)
	bots := s.play("--bots 2", flags)
	bots.says("warning: .* covers only the tester")
	for _, p := range []*process{bots, s.process} {
		p.reaches("inputs_run_total", 1)
		pprof := p.says(`pprof at (http://127\.0\.0\.1:\S+)\n`)
		if goroutines := parseProfile(t, []byte(fetch(pprof+"goroutine"))); len(tagfocus(goroutines, "part", ".").Sample) == 0 {
			t.Errorf("no goroutine of %s is labelled", p.cmd.Args[1])
		}
		p.stop()
		parseProfile(t, p.file("cpu.pprof"))
		if samplesIn(parseProfile(t, p.file("mem.pprof")), ".") == 0 || !bytes.HasPrefix(p.file("all.trace"), []byte("go 1.")) {
			t.Errorf("%s recorded no allocations, or no trace", p.cmd.Args[1])
		}
	}
	if strings.Contains(s.stderr.String(), "only the tester") {
		t.Error("the server warns that it profiles only the tester")
	}
}

func TestPromtoolAcceptsTheMetricsOfBothCommands(t *testing.T) {
	t.Parallel()
	promtool := testenv.Program(t, "promtool")
	s := serve(t)
	for _, p := range []*process{s.play("--bots 2 --metrics :0"), s.process} {
		p.reaches("input_queue_delay_seconds_count", 1)
		p.reaches("tick_time_seconds_count", 1)
		check := exec.CommandContext(t.Context(), promtool, "check", "metrics")
		check.Stdin = strings.NewReader(p.scrape())
		if output, err := check.CombinedOutput(); err != nil {
			t.Errorf("promtool on the metrics of %s: %v\n%s", p.cmd.Args[1], err, output)
		}
	}
}
