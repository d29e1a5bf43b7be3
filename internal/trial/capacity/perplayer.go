package capacity

import (
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/stats"
)

// oneCore is in the unit of server_cpu.
const oneCore = 100

var (
	serverCPU    = result.Figure{Metric: result.NameOf(metric.ServerCPU), Stat: result.Mean}
	serverMemory = result.Figure{Metric: result.NameOf(metric.ServerMemory), Stat: result.Mean}
)

// loads holds what the server took with each number of players.
type loads struct{ cpu, memory readings }

// readings has one for each count, since spans in a row are not independent.
type readings struct{ players, values []float64 }

// add takes a span. An overloaded server or tester does less than its players ask for,
// so CPU counts only in a pass. Memory is seldom given back, so it counts only at a peak.
func (l *loads) add(span *result.Result, peak bool) {
	if span.Verdict == result.Pass {
		l.cpu.add(span, serverCPU)
	}
	if peak && !span.Has(result.LostBots, result.BrokenRule) {
		l.memory.add(span, serverMemory)
	}
}

func (r *readings) add(span *result.Result, f result.Figure) {
	players := math.Round(float64(span.BotMicroseconds) / float64(time.Duration(span.Run.Duration-span.Run.Warmup).Microseconds()))
	if value, ok := ofAllServers(span, f); ok && !slices.Contains(r.players, players) {
		r.players, r.values = append(r.players, players), append(r.values, value)
	}
}

// ofAllServers adds up a gauge, whose overall mean is that of one server.
func ofAllServers(span *result.Result, f result.Figure) (sum float64, found bool) {
	overall, measured := span.Lookup(f)
	for f.Target = range span.Targets {
		value, ok := span.Lookup(f)
		sum, found = sum+value, found || ok
	}
	if !found {
		return overall, measured
	}
	return sum, true
}

// resources says how much this machine has of server_cpu and server_memory. Those are read only of local processes.
type resources struct{ cpu, memory float64 }

func thisMachine() resources {
	m := resources{cpu: oneCore * float64(runtime.NumCPU())}
	if memory, err := mem.VirtualMemory(); err == nil {
		m.memory = float64(memory.Total)
	}
	return m
}

// perPlayer is nil unless enough counts were measured.
func (l *loads) perPlayer(m resources) *finding.PerPlayer {
	var p finding.PerPlayer
	if line, ok := stats.Fit(l.cpu.players, l.cpu.values); ok {
		p.ServerCPU = playerCost(line, metric.Percent, m.cpu)
		p.ServerCPU.FillsCore = fill(line, oneCore)
	}
	if line, ok := stats.Fit(l.memory.players, l.memory.values); ok {
		p.ServerMemory = playerCost(line, metric.Bytes, m.memory)
	}
	if p == (finding.PerPlayer{}) {
		return nil
	}
	return &p
}

func playerCost(line stats.Line, unit metric.Unit, available float64) *finding.PlayerCost {
	return &finding.PlayerCost{
		Estimate: line.Slope.Mean, Interval: *line.Slope.Interval(1), Unit: unit, Counts: line.Points,
		Available: available, FillsMachine: fill(line, available),
	}
}

// fill tells with how many players the line reaches a level. It is nil if it may never.
func fill(line stats.Line, level float64) *finding.Fill {
	slope := line.Slope.Interval(1)
	if slope.Low <= 0 || level == 0 {
		return nil
	}
	players := func(slope float64) float64 { return math.Floor(max(line.MeanX+(level-line.MeanY)/slope, 0)) }
	one, other := players(slope.Low), players(slope.High)
	return &finding.Fill{Estimate: players(line.Slope.Mean), Interval: stats.Interval{Low: min(one, other), High: max(one, other)}}
}
