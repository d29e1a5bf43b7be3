package setup

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

const nameThem = "name its columns, as in data: {file: users.csv, columns: [user, password]}"

// checkFirst sees that a row has not been taken for the header, nor a header for the first row.
func (t *table) checkFirst(row []string) error {
	switch {
	case t.named && !slices.ContainsFunc(row, func(cell string) bool { return !isUsualName(cell) }):
		return errors.New("this line looks like a header, but not the one in data.columns: leave columns out, or remove the line")
	case !t.named && !isHeaderOf(t.columns, row):
		return errors.New("the first line looks like this row, and not like a header: give the file one, or " + nameThem +
			". If it is the header, repeat its names in data.columns")
	}
	return nil
}

// checkSecond sees that the first row was no title, nor a line of units.
func (t *table) checkSecond(row []string) error {
	// Below a header of two columns, it may well be an account with no password.
	if t.firstIsSparse && !slices.Contains(row, "") && (t.named || len(row) > 2) {
		return errors.New("the row before this one has only one cell filled, like a title: remove it, or if it is an account, move it further down")
	}
	return nil
}

func isSparse(row []string) bool {
	filled := slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return cell == "" })
	return len(row) > 1 && len(filled) == 1
}

var (
	// usualName matches what the columns of accounts are commonly called.
	usualName = regexp.MustCompile(`(?i)^(\pL+[ _-])?(user|player|account|login|e-?mail|nick|pass|password|pwd?|token|ticket|key|secret|name|id)[ _-]?(name|id)?$`)
	// plainName matches words with no digit or sign, which is what most other columns are called.
	plainName = regexp.MustCompile(`^[\pL _()-]*$`)
)

func isUsualName(cell string) bool { return usualName.MatchString(cell) }

// isHeaderOf believes a first line that has a usual name. It doubts any other that
// repeats a cell of the row below, or has digits or signs where that has too.
func isHeaderOf(first, row []string) bool {
	alike := false
	for i, cell := range first {
		same := cell != "" && strings.EqualFold(cell, row[i])
		if isUsualName(cell) && !same {
			return true
		}
		alike = alike || same || !plainName.MatchString(cell) && !plainName.MatchString(row[i])
	}
	return !alike
}
