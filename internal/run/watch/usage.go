package watch

import (
	"context"
	"errors"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// shortestInterval is the least time over which CPU use means anything.
const shortestInterval = 250 * time.Millisecond

// Servers is the Source of server_cpu and server_memory.
type Servers struct {
	// Live takes the greatest reading of any server.
	Live metric.Recorder

	servers []*server
}

type server struct {
	tree     Tree
	recorder metric.Recorder
	// cpu is the tree's at readAt, if read is set.
	cpu, readAt time.Duration
	read        bool
}

// Add watches a process and its descendants as one server, if there is such a process.
func (s *Servers) Add(pid int, recorder metric.Recorder) error {
	added := &server{tree: Tree{Root: pid}, recorder: recorder}
	s.servers = append(s.servers, added)
	_, err := added.tree.Read()
	return err
}

// Read stamps a reading with the middle of the interval that it ends.
func (s *Servers) Read(_ context.Context, now func() time.Duration) error {
	all, err := processes()
	if err != nil {
		return err
	}
	at, greatest := now(), map[metric.ID]float64{}
	for _, server := range s.servers {
		usage, failure := server.tree.update(all)
		err = errors.Join(err, failure)
		if failure != nil {
			continue
		}
		interval := at - server.readAt
		observe := func(id metric.ID, value float64) {
			server.recorder.Observe(id, at-interval/2, value)
			greatest[id] = max(greatest[id], value)
		}
		if server.read {
			observe(metric.ServerMemory, float64(usage.RSSBytes))
		}
		if server.read && interval >= shortestInterval {
			observe(metric.ServerCPU, 100*float64(usage.CPU-server.cpu)/float64(interval))
		}
		server.cpu, server.readAt, server.read = usage.CPU, at, true
	}
	for id, value := range greatest {
		s.Live.Observe(id, at, value)
	}
	return err
}
