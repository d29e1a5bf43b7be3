//go:build long && linux

package exec

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"gonum.org/v1/gonum/stat"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
)

// These make the figures in docs/reference/virtual-clock.md. Run them with -benchtime 1x.

// measure gives the seconds that some work takes, and those of CPU, programs included.
func measure(work func()) (wall, cpu float64) {
	used := func() (seconds float64) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			_ = syscall.Getrusage(who, &usage)
			seconds += time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
		}
		return seconds
	}
	began, before := time.Now(), used()
	work()
	return time.Since(began).Seconds(), used() - before
}

func BenchmarkGodotOnBothClocks(b *testing.B) {
	testenv.Program(b, "godot3-server")
	for b.Loop() {
		realWall, realCPU := measure(func() { drivertest.Run(b, Driver, godotProfile, "bots=24").Want("bots_joined.count", 24, 24) })
		wall, cpu := measure(func() { runVirtual(b, godotProfile, "bots=24") })
		b.ReportMetric(cpu/realCPU, "x-real-cpu")
		b.ReportMetric(realWall/wall, "x-real-speed")
	}
}

func BenchmarkGodot200Processes(b *testing.B) {
	testenv.Program(b, "godot3-server")
	for b.Loop() {
		wall, _ := measure(func() {
			runVirtual(b, godotProfile, "bots=200", "options.bots_per_server=25", "duration=5s").Want("bots_joined.count", 200, 200)
		})
		b.ReportMetric(5/wall, "x-real-speed")
	}
}

// confine keeps this process, and all that it starts, on so many cores.
func confine(b *testing.B, cores int) (release func()) {
	b.Helper()
	var all, some unix.CPUSet
	if err := unix.SchedGetaffinity(0, &all); err != nil || all.Count() < cores {
		b.Skipf("needs %d cores", cores)
	}
	for cpu := 0; some.Count() < cores; cpu++ {
		if all.IsSet(cpu) {
			some.Set(cpu)
		}
	}
	moveTo := func(set *unix.CPUSet) {
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			tid, _ := strconv.Atoi(thread.Name())
			_ = unix.SchedSetaffinity(tid, set) // unless it has ended
		}
	}
	moveTo(&some)
	return func() { moveTo(&all) }
}

func BenchmarkGodotOnTwoCores(b *testing.B) {
	testenv.Program(b, "godot3-server")
	on := func(cores int) float64 {
		defer confine(b, cores)()
		wall, _ := measure(func() { runOnCores(b, cores, godotProfile, "bots=24") })
		return wall
	}
	for b.Loop() {
		b.ReportMetric(on(1)/on(2), "x-one-core")
	}
}

func BenchmarkGodotSweep(b *testing.B) {
	testenv.Program(b, "godot3-server")
	p, err := profiles.Load(profiles.Request{Name: godotProfile})
	if err != nil {
		b.Fatal(err)
	}
	drivers := []driver.Driver{Driver}
	var trials []trial.Trial
	for seed := range uint64(4) {
		trials = append(trials, trial.Trial{Seed: seed})
	}
	sweep := func(cores int) float64 {
		defer confine(b, cores)()
		wall, _ := measure(func() {
			runner := trial.Over(trial.PreferVirtual(p, drivers), drivers, run.Options{Workers: cores})
			if err := runner.Each(b.Context(), trials, func(_ int, _ *result.Result, err error) error { return err }); err != nil {
				b.Fatal(err)
			}
		})
		return wall
	}
	for b.Loop() {
		b.ReportMetric(sweep(1)/sweep(2), "x-one-core")
	}
}

// The two settings play side by side, each on a server of its own.
func BenchmarkGodotAgreesOnBothClocks(b *testing.B) {
	testenv.Program(b, "godot3-server")
	const seeds, studentsT = 10, 2.262
	figures := []string{"input_queue_delay{group=deep}.mean", "input_queue_delay{group=shallow}.mean", "inputs_repeated{group=deep}.ratio", "inputs_repeated{group=shallow}.ratio"}
	over := func(clock string) (values [4][]float64) {
		for seed := range seeds {
			r := drivertest.Run(b, Driver, godotProfile, "clock="+clock, fmt.Sprint("seed=", seed+1), "options.bots_per_server=6",
				"groups={deep: {bots: 6, options: {vars: {buffer_decay: 0.1}}}, shallow: {bots: 6, options: {vars: {buffer_decay: 10}}}}")
			for i, figure := range figures {
				values[i] = append(values[i], r.Figure(figure))
			}
		}
		return values
	}
	for b.Loop() {
		onReal, onVirtual := over("real"), over("virtual")
		for i, figure := range figures {
			r, rSpread := stat.MeanStdDev(onReal[i], nil)
			v, vSpread := stat.MeanStdDev(onVirtual[i], nil)
			rMargin, vMargin := studentsT*rSpread/math.Sqrt(seeds), studentsT*vSpread/math.Sqrt(seeds)
			fmt.Printf("%s: real %.4g ± %.2g, virtual %.4g ± %.2g\n", figure, r, rMargin, v, vMargin)
			allowed := [...]float64{1000.0 / 60 / 2, r / 3}[i/2]
			if math.Abs(r-v) > max(allowed, rMargin+vMargin) {
				b.Errorf("the clocks disagree on %s", figure)
			}
		}
	}
}
