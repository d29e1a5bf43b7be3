package cli

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
)

const (
	// checkpointRest is the least time between two checkpoints. With that between two interim results, it stays under 10 s.
	checkpointRest = 4 * time.Second
	// restFactor keeps checkpoints that are very large to a quarter of one core.
	restFactor = 3
)

// A draft makes the files of a command's work so far. It may be called from any goroutine.
type draft func() ([]report.File, error)

// checkpoints keep a command's work so far in --out, so that a crash loses little of it. No run waits for the disk.
type checkpoints struct {
	app *app
	// pending holds the newest draft that has not been saved.
	pending chan draft
	stopped chan struct{}
	saving  sync.WaitGroup
	// saved names the files, and warned says that a failure has been told.
	saved  map[string]bool
	warned bool
}

// startCheckpoints needs prepareOut before it, and stop after it.
func (a *app) startCheckpoints() *checkpoints {
	c := &checkpoints{app: a, pending: make(chan draft, 1), stopped: make(chan struct{}), saved: map[string]bool{}}
	if a.out != "" {
		c.saving.Go(c.keepSaving)
	}
	return c
}

// offer has a draft saved soon, unless a newer one comes first. It is called from one goroutine at a time.
func (c *checkpoints) offer(d draft) {
	select {
	case <-c.pending:
	default:
	}
	c.pending <- d
}

func (c *checkpoints) keepSaving() {
	for {
		select {
		case <-c.stopped:
			return
		case d := <-c.pending:
			began := time.Now()
			c.save(d)
			if chans.ClosesWithin(c.stopped, max(checkpointRest, restFactor*time.Since(began))) {
				return
			}
		}
	}
}

// save lets the work go on after a failure, since the disk may have room again by its end.
func (c *checkpoints) save(d draft) {
	files, err := d()
	if err == nil {
		err = c.app.save(files...)
	}
	if err != nil {
		if !c.warned {
			c.app.warnf("a checkpoint could not be saved: %v", err)
		}
		c.warned = true
		return
	}
	for _, file := range files {
		c.saved[file.Name] = true
	}
}

// stop returns once no checkpoint can replace the command's own files.
func (c *checkpoints) stop() {
	close(c.stopped)
	c.saving.Wait()
}

// discard follows stop, for work that has ended with nothing to report. The next
// command would otherwise move the checkpoint over one that is worth keeping.
func (c *checkpoints) discard() {
	for name := range c.saved {
		_ = os.Remove(filepath.Join(c.app.out, name)) // One that stays is still no pass.
	}
}

// resultDraft has only result.json, from which "report" makes the rest.
func resultDraft(sofar func() (*result.Result, error), command shell.Command) draft {
	return func() ([]report.File, error) {
		shared, err := sofar()
		if err != nil {
			return nil, err
		}
		r := *shared
		r.Run.SetCommand(command)
		return []report.File{{Name: result.FileName, Write: r.WriteIndented}}, nil
	}
}
