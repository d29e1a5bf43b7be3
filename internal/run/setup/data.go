package setup

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

// A share is a group's part of a table. Groups that have the same file take its
// rows one after another, so that no account is used twice.
type share struct {
	group string
	// table is nil for a group that has no data.
	table *table
	file  string
	// The group's bots have the numbers from first to just before end, and the rows from firstRow on.
	first, end, firstRow int
}

// readData gives each group its share.
func readData(groups []profiles.Group) ([]share, error) {
	shares, wanted, bots := make([]share, len(groups)), map[string]int{}, 0
	for i, g := range groups {
		shares[i] = share{group: g.Name, file: g.Data.File, first: bots, end: bots + g.Bots, firstRow: wanted[g.Data.File]}
		bots += g.Bots
		wanted[g.Data.File] += g.Bots
	}
	var faults error
	for i, g := range groups {
		switch earlier := slices.IndexFunc(groups, func(other profiles.Group) bool { return other.Data.File == g.Data.File }); {
		case g.Data.File == "":
		case earlier == i:
			t, err := readTable(g.Data.File, g.Data.Columns, wanted[g.Data.File])
			shares[i].table, faults = t, errors.Join(faults, err)
		case slices.Equal(groups[earlier].Data.Columns, g.Data.Columns):
			shares[i].table = shares[earlier].table
		default:
			faults = errors.Join(faults, fmt.Errorf("the groups %s and %s name the columns of %s differently: give both the same",
				units.Quote(groups[earlier].Name), units.Quote(g.Name), units.Printable(g.Data.File)))
		}
	}
	if faults != nil {
		return nil, fmt.Errorf("data: %w", faults)
	}
	return shares, nil
}

// Grow returns a plan that has rows for more bots of a group, which are numbered on from its last.
func (p *Plan) Grow(group, bots int) (*Plan, error) {
	grown, s := *p, p.shares[group]
	s.first = p.shares[len(p.shares)-1].end
	s.end = s.first + bots
	grown.shares = append(slices.Clone(p.shares), s)
	if err := grown.checkSteps(); err != nil { // The group may have had no bots to check them for.
		return nil, err
	}
	if s.table == nil {
		return &grown, nil
	}
	added := &grown.shares[len(p.shares)]
	added.firstRow = s.table.wanted
	longer, err := s.readMore(bots)
	if err != nil {
		return nil, err
	}
	for _, row := range longer.rows[added.firstRow:] {
		p.secrets.Add(row...)
	}
	for i := range grown.shares {
		if grown.shares[i].table == s.table {
			grown.shares[i].table = longer
		}
	}
	return &grown, nil
}

// readMore reads the file again, since a table keeps only the rows that are wanted.
func (s share) readMore(rows int) (*table, error) {
	old := s.table
	var columns []string
	if old.named {
		columns = old.columns
	}
	var err error
	if s.table, err = readTable(s.file, columns, old.wanted+rows); err != nil {
		return nil, fmt.Errorf("data: %w", err)
	}
	if err := s.checkRows(); err != nil {
		return nil, err
	}
	if !slices.Equal(s.table.columns, old.columns) || !slices.EqualFunc(s.table.rows[:old.wanted], old.rows, slices.Equal) {
		return nil, fmt.Errorf("data: %s has changed since the run began, so two bots might get one account: only add rows at its end", units.Printable(s.file))
	}
	return s.table, nil
}

// tables yields each table once, with its first share.
func (p *Plan) tables(yield func(share) bool) {
	seen := map[*table]bool{nil: true}
	for _, s := range p.shares {
		if !seen[s.table] && !yield(s) {
			return
		}
		seen[s.table] = true
	}
}

func (s share) checkRows() error {
	if s.table.inAll >= s.table.wanted {
		return nil
	}
	where := " below its header"
	if s.table.named {
		where = ""
	}
	return fmt.Errorf("data: %s has %s%s, and each of the %s needs its own: add rows, or run fewer bots",
		units.Printable(s.file), units.Plural(s.table.inAll, "row"), where, units.Plural(s.table.wanted, "bot"))
}

// Columns names those of each group's data.
func (p *Plan) Columns() map[string][]string {
	columns := map[string][]string{}
	for _, s := range p.shares {
		if s.table != nil {
			columns[s.group] = s.table.columns
		}
	}
	return columns
}

// Rows is the most bots that there is data for, with the groups in proportion, or 0 if there is none.
func (p *Plan) Rows() int {
	most, bots := math.MaxInt, p.shares[len(p.shares)-1].end
	for s := range p.tables {
		switch t := s.table; {
		case t.wanted == bots:
			return t.inAll
		case t.wanted > 0:
			// Scaling may round each group up by one.
			most = min(most, max((t.inAll-len(p.shares))*bots/t.wanted, bots))
		}
	}
	if most == math.MaxInt {
		return 0
	}
	return most
}

// cells gives a bot's row and its columns. Bots are numbered across shards, so no two share a row.
func (p *Plan) cells(bot int) (row, columns []string) {
	s := p.shares[sort.Search(len(p.shares), func(i int) bool { return p.shares[i].end > bot })]
	if s.table == nil {
		return nil, nil
	}
	return s.table.rows[s.firstRow+bot-s.first], s.table.columns
}

// Row gives a bot's data by column, or nil.
func (p *Plan) Row(bot int) map[string]string {
	cells, columns := p.cells(bot)
	if cells == nil {
		return nil
	}
	row := make(map[string]string, len(columns))
	for i, column := range columns {
		row[column] = cells[i]
	}
	return row
}
