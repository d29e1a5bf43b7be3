package recording

import (
	"errors"

	"github.com/loadbot-project/loadbot/internal/networks/tc"
)

var (
	tcCommand  = newMark("qdisc", `^[^#]*(\btc\b|\$\S).*\sqdisc\s+(add|change|replace)\s`)
	netemAlone = newMark("netem ", `^netem (delay|latency|loss|drop|rate|limit|slot|corrupt|duplicate|reorder) `)
)

func isTCScript(in *input) bool { return tcCommand.in(in.text) || netemAlone.in(in.text) }

func isTCListing(in *input) bool { return anyLine(in.text, "qdisc ", tc.IsListed) }

func (r *Recording) readTCScript(in *input) error { return r.fromRig(tc.ParseScript, in) }

func (r *Recording) readTCListing(in *input) error { return r.fromRig(tc.ParseListing, in) }

// fromRig takes the settings of a test rig, for the device or profile that host names.
func (r *Recording) fromRig(translate func(text, host string) (tc.Translation, error), in *input) error {
	if in.Interval != 0 {
		return errors.New("it has settings and no probes: leave out interval")
	}
	t, err := translate(in.text, in.Host)
	r.Settings = t.Mapping()
	r.Notes, r.Warnings = append(r.Notes, t.Notes...), append(r.Warnings, t.Warnings...)
	return err
}
