//go:build linux

package vclock

import (
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/chans"
)

// A Pool does jobs on spare cores, oldest first. Whoever waits for a job works
// too, so a pool without a spare core does each job when it is waited for.
type Pool struct {
	mu    sync.Mutex
	queue []*Job
	idle  []*Core
}

// A Job is work that runs programs on the core that it is given.
type Job struct {
	work func(*Core)
	done chan struct{}
}

// NewPool takes how many cores it may use beside those of its callers.
func NewPool(spare int) *Pool {
	p := new(Pool)
	for range spare {
		p.idle = append(p.idle, new(Core))
	}
	return p
}

// Start returns a job, which must be waited for.
func (p *Pool) Start(work func(*Core)) *Job {
	job := &Job{work: work, done: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = append(p.queue, job)
	if last := len(p.idle) - 1; last >= 0 {
		go p.serve(p.idle[last])
		p.idle = p.idle[:last]
	}
	return job
}

// Wait returns when the job is done. Meanwhile it works on the caller's core: at
// that job if nobody has begun it, and otherwise at others.
func (p *Pool) Wait(job *Job, core *Core) {
	for !chans.IsClosed(job.done) {
		if next := p.take(job); next != nil {
			next.do(core)
		} else {
			<-job.done
		}
	}
}

// serve works on a spare core for as long as there are jobs.
func (p *Pool) serve(core *Core) {
	for !p.retire(core) {
		core.Enter()
		for job := p.take(nil); job != nil; job = p.take(nil) {
			job.do(core)
			if core.isStale() {
				break
			}
		}
		core.Leave()
	}
}

// retire makes the core idle, unless a job waits.
func (p *Pool) retire(core *Core) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue) > 0 {
		return false
	}
	p.idle = append(p.idle, core)
	return true
}

// take returns the wanted job if it waits, or else the oldest that does, or nil.
func (p *Pool) take(wanted *Job) *Job {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue) == 0 {
		return nil
	}
	i := max(slices.Index(p.queue, wanted), 0)
	job := p.queue[i]
	p.queue = slices.Delete(p.queue, i, i+1)
	return job
}

func (j *Job) do(core *Core) {
	j.work(core)
	close(j.done)
}
