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
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/placeholder"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

// A Plan is a profile's data and steps, checked. It is safe for concurrent use.
type Plan struct {
	steps  []step
	data   table
	allows func(address string) bool
	// Secrets holds all values of the rows and variables, and those saved so far.
	Secrets secret.Set
}

// New reads the data and the variables that the steps name. It sends nothing.
func New(p *profiles.Profile) (*Plan, error) {
	plan := &Plan{allows: p.Allows}
	if p.Data != "" {
		var err error
		if plan.data, err = readTable(p.Data, p.Bots()); err != nil {
			return nil, fmt.Errorf("data: %w", err)
		}
	}
	for _, row := range plan.data.rows {
		for _, cell := range row {
			plan.Secrets.Add(cell)
		}
	}
	var faults config.Faults
	for _, written := range p.Setup {
		s := newStep(written)
		plan.steps = append(plan.steps, s)
		for key, text := range s.texts() {
			secret.ReplaceNamed(key, text, func(_, value string) string {
				if placeholder.All(value) == nil {
					plan.Secrets.Add(strings.TrimPrefix(value, "Bearer "))
				}
				return value
			})
		}
		for _, ref := range s.placeholders() {
			if err := plan.check(ref, p.Data); err != nil {
				faults.Add(config.Pos(s.Pos), "", "%s: %w", units.Printable(ref.String()), err)
			}
		}
	}
	if rows := len(plan.data.rows); p.Data != "" && rows < p.Bots() {
		return nil, errors.Join(faults.Err(), fmt.Errorf("data: %s has %s below its header, and each of the %s needs its own: add rows, or run fewer bots",
			units.Printable(p.Data), units.Plural(rows, "row"), units.Plural(p.Bots(), "bot")))
	}
	return plan, faults.Err()
}

func (p *Plan) check(ref placeholder.Ref, file string) error {
	if ref.Kind != placeholder.Data || config.Index(p.data.columns, ref.Name) >= 0 {
		return nil
	}
	return fmt.Errorf("%s has no such column: its first line must name the columns, and one of them so", units.Printable(file))
}

// ReadVariables finds those that the steps name. It is apart from New because
// a profile may be checked on one machine and run on another.
func (p *Plan) ReadVariables() error {
	var faults config.Faults
	for _, s := range p.steps {
		for _, ref := range s.placeholders() {
			if value, ok := os.LookupEnv(ref.Name); ref.Kind == placeholder.Env && (!ok || value == "") {
				faults.Add(config.Pos(s.Pos), "", "the variable %s is empty: set it where loadbot runs", units.Printable(ref.Name))
			} else if ref.Kind == placeholder.Env {
				p.Secrets.Add(value)
			}
		}
	}
	return faults.Err()
}

// Columns names those of the data.
func (p *Plan) Columns() []string { return p.data.columns }

// Rows counts those of the data, and is 0 if there is none.
func (p *Plan) Rows() int { return p.data.inAll }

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

// Row gives a bot's data by column, or nil. Bots are numbered across shards, so
// no two share a row.
func (p *Plan) Row(bot int) map[string]string {
	if p.data.rows == nil {
		return nil
	}
	row := make(map[string]string, len(p.data.columns))
	for i, column := range p.data.columns {
		row[column] = p.data.rows[bot][i]
	}
	return row
}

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
	defer v.client.CloseIdleConnections()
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
		return v.data.rows[v.bot][config.Index(v.data.columns, ref.Name)]
	case placeholder.Saved:
		return v.session.Saved[ref.Name]
	case placeholder.Env:
		return os.Getenv(ref.Name)
	}
	return strconv.Itoa(v.bot)
}
