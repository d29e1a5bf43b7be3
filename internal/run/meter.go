package run

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run/watch"
)

// A Meter measures what the whole process takes of the machine.
type Meter struct {
	began         time.Time
	own, children time.Duration
}

// StartMeter starts to measure.
func StartMeter() Meter {
	own, children, _ := usage()
	return Meter{time.Now(), own, children}
}

// Cost returns what has been taken so far. A child process counts once it has ended.
func (m Meter) Cost() result.Cost { return m.CostWith(result.ProgramCost{}) }

// CostWith tells the children apart, unless nothing was seen of them. What was
// seen counts if it is more, as when a wrapper script does not wait for its program.
func (m Meter) CostWith(seen result.ProgramCost) result.Cost {
	own, children, peakBytes := usage()
	childSeconds := max((children - m.children).Seconds(), seen.CPUSeconds)
	cost := result.Cost{WallSeconds: time.Since(m.began).Seconds(), CPUSeconds: (own - m.own).Seconds() + childSeconds, MaxRSSBytes: peakBytes}
	if seen != (result.ProgramCost{}) {
		cost.Programs = result.ProgramCost{CPUSeconds: childSeconds, MaxRSSBytes: seen.MaxRSSBytes}
	}
	return cost
}

// A reading of all processes is dear, so they come less often as a run goes on.
const readEveryMin, readEveryMax = 100 * time.Millisecond, 5 * time.Second

// meterPrograms follows the processes that a game starts.
func (s *session) meterPrograms(context.Context) (func(), error) {
	if len(s.test.lineup.Commands) == 0 {
		return nil, nil
	}
	tree, began := watch.Tree{Root: os.Getpid(), WithoutRoot: true}, time.Now()
	before, _ := tree.Read() // a system that does not tell leaves the cost in one sum
	done := make(chan struct{})
	var reading sync.WaitGroup
	reading.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(min(max(time.Since(began)/4, readEveryMin), readEveryMax)):
			}
			if now, err := tree.Read(); err == nil {
				s.programs.Store(&result.ProgramCost{CPUSeconds: (now.CPU - before.CPU).Seconds(), MaxRSSBytes: max(s.programs.Load().MaxRSSBytes, now.RSSBytes)})
			}
		}
	})
	return func() {
		close(done)
		reading.Wait()
	}, nil
}
