package watch

import (
	"time"

	"github.com/prometheus/procfs"
)

// clockTick is USER_HZ, which is 100 on every architecture that Go runs on.
const clockTick = time.Second / 100

// processes reads /proc itself, since gopsutil leaves out the time of reaped children.
func processes() ([]process, error) {
	procs, err := procfs.AllProcs()
	var all []process
	for _, proc := range procs {
		// One that cannot be read has just ended.
		if stat, err := proc.Stat(); err == nil && (stat.State != "Z" || stat.NumThreads > 1) {
			all = append(all, process{
				processID: processID{stat.PID, int64(stat.Starttime)}, parent: stat.PPID,
				cpu: time.Duration(stat.UTime+stat.STime) * clockTick, reaped: time.Duration(stat.CUTime+stat.CSTime) * clockTick,
				rssBytes: int64(stat.ResidentMemory()),
			})
		}
	}
	return all, err
}

func withUsage(p process) process { return p }
