// Package setup gives each bot its row of a profile's data, and takes it
// through the profile's HTTP steps, as a player logs in and queues for a match.
//
// No value of a row, a variable or a reply is ever put into a message.
package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/placeholder"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

// A Plan is a profile's data and steps, checked. Once it has read what is on
// the machine, it is safe for concurrent use.
type Plan struct {
	steps   []step
	shares  []share
	allows  func(address string) bool
	secrets *secret.Set
}

// New reads the data, and sends nothing. It adds each value of a row to secrets, as it later does those of replies.
func New(p *profiles.Profile, secrets *secret.Set) (*Plan, error) {
	shares, err := readData(p.Groups)
	if err != nil {
		return nil, err
	}
	plan := &Plan{shares: shares, allows: p.Allows, secrets: secrets}
	for _, written := range p.Setup {
		plan.steps = append(plan.steps, newStep(written))
	}
	err = plan.checkSteps()
	for s := range plan.tables {
		err = errors.Join(err, s.checkRows())
		for _, row := range s.table.rows {
			secrets.Add(row...)
			p.HideInLabels(row...)
		}
	}
	return plan, err
}

func (p *Plan) checkSteps() error {
	var faults config.Faults
	for _, s := range p.steps {
		for _, ref := range s.placeholders() {
			if err := p.check(ref); err != nil {
				faults.Add(s.Pos, "", "%s: %w", units.Printable(ref.String()), err)
			}
		}
	}
	return faults.Err()
}

func (p *Plan) check(ref placeholder.Ref) error {
	for _, s := range p.shares {
		switch {
		case ref.Kind != placeholder.Data || s.first == s.end:
		case s.table == nil && len(p.shares) > 1:
			return fmt.Errorf("the group %s has no file for it to come from: add data: FILE.csv", units.Quote(s.group))
		case s.table == nil:
			return errors.New("it needs a file to come from: add data: FILE.csv")
		case config.Index(s.table.columns, ref.Name) < 0:
			return fmt.Errorf("%s has no such column: its first line or data.columns must name the columns, and one of them so", units.Printable(s.file))
		}
	}
	return nil
}

// ReadMachine finds the variables and certificates that the steps name. It is apart
// from New because a profile may be checked on one machine and run on another.
func (p *Plan) ReadMachine() error {
	var faults config.Faults
	for i := range p.steps {
		s := &p.steps[i]
		for _, ref := range s.placeholders() {
			if ref.Kind == placeholder.Env && os.Getenv(ref.Name) == "" {
				faults.Add(s.Pos, "", "the variable %s is empty: set it where loadbot runs", units.Printable(ref.Name))
			}
		}
		var err error
		if s.tls, err = readTLS(s.TLS); err != nil {
			faults.Add(s.Pos, "tls", "%w", err)
		}
	}
	return faults.Err()
}

// Saved names the values that the steps save.
func (p *Plan) Saved() (names []string) {
	for _, s := range p.steps {
		names = slices.AppendSeq(names, maps.Keys(s.Save))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Matchmade reports whether a step tells each bot its server.
func (p *Plan) Matchmade() bool { return slices.Contains(p.Saved(), placeholder.Target) }

// A Runner takes bots through a plan's steps.
type Runner struct {
	*Plan
	// Now tells the run's time.
	Now func() time.Duration
	// Find looks up the server that a step has saved, if it is allowed.
	Find func(ctx context.Context, name string) (*path.Target, error)
	// Show, unless nil, takes each line of the requests and replies, masked.
	Show func(line string)
}

// Run makes the steps of one life of a bot, from a local address unless that is zero.
func (r Runner) Run(ctx context.Context, bot int, source netip.Addr, began func(engine.StepTime)) engine.Session {
	v := &visit{Runner: r, bot: bot, client: newClient(source, r.allows), session: engine.Session{Saved: map[string]string{}}}
	defer v.client.close()
	for i := range r.steps {
		s := &r.steps[i]
		timed := engine.StepTime{Name: s.Name, At: r.Now()}
		began(timed)
		if f := v.take(ctx, s); f != nil {
			f.end(&v.session, s.Name)
			break
		}
		timed.Took = r.Now() - timed.At
		v.session.Steps = append(v.session.Steps, timed)
	}
	return v.session
}

func (v *visit) value(ref placeholder.Ref) string {
	switch ref.Kind {
	case placeholder.Data:
		row, columns := v.cells(v.bot)
		return row[config.Index(columns, ref.Name)]
	case placeholder.Saved:
		return v.session.Saved[ref.Name]
	case placeholder.Env:
		return os.Getenv(ref.Name)
	}
	return strconv.Itoa(v.bot)
}
