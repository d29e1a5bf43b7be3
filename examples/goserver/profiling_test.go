package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/goserver/game"

	"github.com/loadbot-project/loadbot"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/funcs"
)

// These tests plant slow code in the physics, and find it from the command
// line, for which the test binary stands in.
func TestMain(m *testing.M) {
	if os.Getenv("DRIFT_PLANTED") != "" {
		loadbot.Main(funcs.Driver("drift", func(settings driver.Settings) (funcs.Game, error) {
			g, err := prepare(settings)
			g.Serve = func(ctx context.Context, server *funcs.Server) error {
				conn, err := server.ListenPacket()
				if err != nil {
					return err
				}
				var world game.World
				go world.Run(ctx, settings.Server.Tick, &slowPhysics{Tracer: server.NewTicks()})
				return world.ServeUDP(ctx, conn)
			}
			return g, err
		}))
	}
	m.Run()
}

type slowPhysics struct {
	game.Tracer
	ticks int
}

func (s *slowPhysics) Enter(system string) {
	s.Tracer.Enter(system)
	if system == "physics" {
		s.ticks++
		if s.ticks == 60 {
			plantedWork(150 * time.Millisecond)
		}
		plantedWork(4 * time.Millisecond)
	}
}

func plantedWork(length time.Duration) {
	for began := time.Now(); time.Since(began) < length; {
		sha256.Sum256(nil)
	}
}

type ticks struct {
	Systems []struct {
		Name  string
		Share float64
	}
	Slowest []struct{ System, Trace string }
}

func planted(t *testing.T, args ...string) (dir string, found ticks) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], append(args, "--driver", "drift", "--duration", "2s", "--json")...)
	cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), append(os.Environ(), "DRIFT_PLANTED=1"), t.Output()
	output, _ := cmd.Output() // The verdict is beside the point.
	var result struct{ Ticks ticks }
	if err := json.Unmarshal(output, &result); err != nil || len(result.Ticks.Systems) == 0 {
		t.Fatalf("no ticks were timed (%v):\n%s", err, output)
	}
	for _, system := range result.Ticks.Systems {
		if system.Name == "physics" && system.Share < 0.5 {
			t.Errorf("the systems are %v, want physics to lead", result.Ticks.Systems)
		}
	}
	return cmd.Dir, result.Ticks
}

func TestProfilingFindsTheSlowSystem(t *testing.T) {
	dir, found := planted(t, "run", "--bots", "12", "--no-thresholds", "--behaviour", "hold-keys", "--cpuprofile", "cpu.pprof", "--trace-slow", "100ms")
	slowest := found.Slowest[0]
	if _, err := os.Stat(filepath.Join(dir, filepath.Base(slowest.Trace))); slowest.System != "physics" || slowest.Trace == "" || err != nil {
		t.Errorf("the slowest tick is %+v, want the spike and its trace (%v)", slowest, err)
	}
	for system, want := range map[string]bool{"physics": true, "snapshots": false} {
		top, err := exec.CommandContext(t.Context(), "go", "tool", "pprof", "-top", "-cum", "-tagfocus", "system="+system, filepath.Join(dir, "cpu.pprof")).CombinedOutput()
		if err != nil || strings.Contains(string(top), "plantedWork") != want {
			t.Errorf("pprof of %s should show the planted function: %t (%v)\n%s", system, want, err, top)
		}
	}
}

func TestServeRunsTheSameFunction(t *testing.T) { planted(t, "serve", "--listen", "127.0.0.1:0") }
