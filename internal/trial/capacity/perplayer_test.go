package capacity

import (
	"math/rand/v2"
	"testing"
)

func TestThePerPlayerIntervalsHoldTheTruthAsOftenAsTheySay(t *testing.T) {
	const trials, idle, each, cores = 2000, 10, 0.5, 4
	random, held, filled := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range trials {
		var l loads
		for _, players := range []float64{4, 20, 40, 80, 120} {
			l.cpu.players, l.cpu.values = append(l.cpu.players, players), append(l.cpu.values, idle+each*players+2*random.NormFloat64())
		}
		p := l.perPlayer(resources{cpu: cores * oneCore})
		if p.ServerMemory != nil {
			t.Fatal("memory that was never read has a cost")
		}
		if p.ServerCPU.Interval.Contains(each) {
			held++
		}
		if p.ServerCPU.FillsMachine.Interval.Contains((cores*oneCore - idle) / each) {
			filled++
		}
	}
	if held < 0.93*trials || held > 0.97*trials || filled < 0.93*trials {
		t.Errorf("of %d intervals, %d hold the cost and %d the count that fills the machine; want about 95%%", trials, held, filled)
	}
}

func TestACostThatMayBeNothingFillsNoMachine(t *testing.T) {
	l := loads{memory: readings{[]float64{4, 20, 40}, []float64{50e6, 52e6, 51e6}}, cpu: readings{[]float64{4, 20}, []float64{1, 2}}}
	if p := l.perPlayer(resources{cpu: 200, memory: 8e9}); p.ServerCPU != nil || p.ServerMemory.FillsMachine != nil {
		t.Errorf("two counts gave a cost of %v, and noise fills the machine at %v", p.ServerCPU, p.ServerMemory.FillsMachine)
	}
}
