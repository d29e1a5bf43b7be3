package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/loadbot-project/loadbot/internal/base/atomicfile"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/pcap"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/run"
)

// captures are the files of --pcap, by bot. They are written while the run lasts, since they have no bound.
type captures map[int]*capture

type capture struct {
	file    *atomicfile.File
	packets *pcap.Writer
	// tapped says that the bot is in this process, and not in another shard.
	tapped bool
}

// startCaptures returns those that it has begun, even with an error.
func (c *runCommand) startCaptures(test *run.Test, version string) (captures, error) {
	begun := captures{}
	for _, bot := range c.pcap {
		if last := test.Profile().Bots() - 1; bot < 0 || bot > last {
			return begun, badInput(fmt.Errorf("--pcap: there is no bot %d: name bots from 0 to %d", bot, last))
		}
		if begun[bot] != nil {
			continue
		}
		if err := c.prepareOut(report.CaptureName(bot)); err != nil {
			return begun, err
		}
		name := filepath.Join(c.out, report.CaptureName(bot))
		// Payloads may hold passwords and tokens, which cannot be masked.
		file, err := atomicfile.CreatePrivate(name)
		if err != nil {
			return begun, fmt.Errorf("cannot write %s: %w", name, err)
		}
		begun[bot] = &capture{file: file}
		if begun[bot].packets, err = pcap.NewWriter(file, bot, version); err != nil {
			return begun, fmt.Errorf("cannot write %s: %w", name, err)
		}
	}
	return begun, nil
}

func (cs captures) tap(bot int) path.Tap {
	c := cs[bot]
	if c == nil {
		return nil
	}
	c.tapped = true
	return c.packets.Tap
}

// save is called even after an error, which the packets may explain.
func (cs captures) save() (err error) {
	for _, c := range cs {
		if c.tapped {
			err = errors.Join(err, c.save())
		}
	}
	return err
}

func (c *capture) save() error {
	err := cmp.Or(c.packets.Close(), c.file.Close())
	if err == nil {
		err = c.file.Commit()
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", c.file.Path(), atomicfile.WithoutPath(err))
	}
	return nil
}

// discard removes those that were not saved.
func (cs captures) discard() {
	for _, c := range cs {
		c.file.Discard()
	}
}
