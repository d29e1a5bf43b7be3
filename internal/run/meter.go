package run

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
)

// A Meter measures what the whole process takes of the machine.
type Meter struct {
	began time.Time
	cpu   time.Duration
}

// StartMeter starts to measure.
func StartMeter() Meter {
	cpu, _ := usage()
	return Meter{began: time.Now(), cpu: cpu}
}

// Cost returns what has been taken so far. A child process counts once it has ended.
func (m Meter) Cost() result.Cost {
	cpu, peakBytes := usage()
	return result.Cost{WallSeconds: time.Since(m.began).Seconds(), CPUSeconds: (cpu - m.cpu).Seconds(), MaxRSSBytes: peakBytes}
}
