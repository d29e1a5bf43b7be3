//go:build !linux

package watch

import (
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
)

// processes leaves their usage to withUsage, which is too slow to ask of them all.
func processes() ([]process, error) {
	pids, err := ps.Pids()
	var all []process
	for _, pid := range pids {
		p := ps.Process{Pid: pid}
		// One that cannot be read has just ended, or is another user's.
		if parent, err := p.Ppid(); err == nil {
			started, _ := p.CreateTime()
			all = append(all, process{processID: processID{int(pid), started}, parent: int(parent)})
		}
	}
	return all, err
}

func withUsage(p process) process {
	asked := ps.Process{Pid: int32(p.pid)}
	if times, err := asked.Times(); err == nil {
		p.cpu = time.Duration((times.User + times.System) * float64(time.Second))
	}
	if memory, err := asked.MemoryInfo(); err == nil {
		p.rssBytes = int64(memory.RSS)
	}
	return p
}
