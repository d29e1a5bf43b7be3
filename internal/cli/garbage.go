package cli

import (
	"cmp"
	"os"
	"runtime/debug"
	"slices"

	"github.com/loadbot-project/loadbot/internal/profiles"
)

const (
	// scriptBytes is about what a scripted bot keeps in memory.
	scriptBytes = 100 << 10
	// Garbage may pile up to spareBytes beyond Go's usual amount, and to gcPercentMax of what is kept.
	spareBytes, gcPercentMax = 512 << 20, 1000
)

// collectSeldom trades memory for punctual bots, unless the user has set GOGC.
// Scripts make much garbage, and each collection holds bots up for a few frames.
func collectSeldom(p *profiles.Profile) {
	if percent, ok := gcPercentFor(p); ok && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

func gcPercentFor(p *profiles.Profile) (percent int, ok bool) {
	playsScripts := func(g profiles.Group) bool { return g.Bots > 0 && cmp.Or(g.Driver, p.Driver) == "script" }
	if !slices.ContainsFunc(p.Groups, playsScripts) || p.Clock != profiles.Real {
		return 0, false
	}
	return min(100+100*(spareBytes/scriptBytes)/p.Bots(), gcPercentMax), true
}
