//go:build linux

package vclock

import (
	"context"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/procfs"
)

// memoryShare of what is free may go to programs. The rest is for their growth.
const memoryShare = 0.75

// A Crowd is the processes of one run.
type Crowd struct {
	Servers, Clients int
	// Alone says that they would clash with those of another run.
	Alone bool
}

// A Gate lets as many runs play at once as the machine has memory for. The
// first always may, and the others wait until it has shown what its programs take.
type Gate struct {
	// free tells how many bytes are to be had. It is freeMemory if nil.
	free func() float64

	mu     sync.Mutex
	inside Crowd
	runs   int
	// budget is as of the last time that nobody was inside.
	budget float64
	// These are the most bytes that one has been seen to take.
	server, client float64
	// changed is nil unless somebody waits for it to close.
	changed chan struct{}
}

// Enter waits until there is room for a crowd, which must then leave.
func (g *Gate) Enter(ctx context.Context, c Crowd) (leave func(), err error) {
	for {
		changed := g.tryToEnter(c)
		if changed == nil {
			return func() { g.leave(c) }, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (g *Gate) tryToEnter(c Crowd) (changed <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	all := Crowd{g.inside.Servers + c.Servers, g.inside.Clients + c.Clients, g.inside.Alone || c.Alone}
	if g.runs == 0 {
		free := freeMemory
		if g.free != nil {
			free = g.free
		}
		g.budget = memoryShare * free()
	} else if all.Alone || g.client == 0 || float64(all.Servers)*g.server+float64(all.Clients)*g.client > g.budget {
		if g.changed == nil {
			g.changed = make(chan struct{})
		}
		return g.changed
	}
	g.inside = all
	g.runs++
	return nil
}

func (g *Gate) leave(c Crowd) {
	g.change(func() {
		g.inside = Crowd{Servers: g.inside.Servers - c.Servers, Clients: g.inside.Clients - c.Clients}
		g.runs--
	})
}

// Weigh tells the gate how many bytes a server takes, and a client that is in its game.
func (g *Gate) Weigh(server, client float64) {
	g.change(func() { g.server, g.client = max(g.server, server), max(g.client, client) })
}

func (g *Gate) change(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	if g.changed != nil {
		close(g.changed)
		g.changed = nil
	}
}

// freeMemory is the machine's, or the container's limit if that is less.
func freeMemory() float64 {
	free := math.Inf(1)
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if info, err := proc.Meminfo(); err == nil && info.MemAvailableBytes != nil {
			free = float64(*info.MemAvailableBytes)
		}
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path) // a system has one at most
		if limit, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
			free = min(free, limit)
		}
	}
	return free
}

// Memory is how many bytes the program's processes hold, but for the files that they share with others.
func (p *Program) Memory() (bytes float64) {
	if p.Ended() {
		return 0
	}
	for _, tid := range descendants(int32(p.PID())) {
		thread, err := procfs.NewProc(int(tid))
		if err != nil {
			continue // It has just ended.
		}
		if status, err := thread.NewStatus(); err == nil && status.TGID == int(tid) {
			bytes += float64(status.RssAnon + status.RssShmem)
		}
	}
	return bytes
}
