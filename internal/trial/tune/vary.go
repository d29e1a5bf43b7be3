package tune

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// fixedKeys are the keys that a sweep must hold still, with the remedy.
var fixedKeys = map[string]string{
	"seed":       "every candidate meets the same seeds; use --seeds N, and --seed for the first",
	"clock":      "every candidate runs on the same one; use --clock",
	"thresholds": "every candidate is judged by the same rules; use --threshold",
}

// ParseAxes reads the values of --vary, each KEY=A,B,… where any item may be
// a range A..B/STEP.
func ParseAxes(flags []string) ([]finding.Axis, error) {
	if len(flags) == 0 {
		return nil, errors.New("nothing to tune: name a key and its values, as in --vary client.buffer_decay=1,2,4")
	}
	var axes []finding.Axis
	for _, flag := range flags {
		axis, err := parseAxis(flag)
		if err == nil && slices.ContainsFunc(axes, func(a finding.Axis) bool { return sameKey(a.Key, axis.Key) }) {
			err = errors.New("this key is varied twice; put all its values in one list")
		}
		if err != nil {
			return nil, fmt.Errorf("--vary %s: %w", units.Quote(flag), err)
		}
		axes = append(axes, axis)
		if _, err := countCandidates(axes, 1); err != nil {
			return nil, err
		}
	}
	return axes, nil
}

// sameKey folds the spelling of keys, but for names that are the user's own:
// groups "EU" and "eu" are different groups.
func sameKey(a, b string) bool {
	partsA, partsB := strings.Split(a, "."), strings.Split(b, ".")
	if len(partsA) != len(partsB) {
		return false
	}
	for i := range partsA {
		named := i > 0 && slices.Contains([]string{"groups", "networks", "phases", "params", "vars"}, units.Fold(partsA[i-1]))
		if partsA[i] != partsB[i] && (named || units.Fold(partsA[i]) != units.Fold(partsB[i])) {
			return false
		}
	}
	return true
}

func parseAxis(flag string) (finding.Axis, error) {
	key, list, found := strings.Cut(flag, "=")
	axis := finding.Axis{Key: strings.TrimSpace(key)}
	if !found || axis.Key == "" {
		return axis, errors.New("write KEY=A,B,C or KEY=A..B/STEP")
	}
	root, _, _ := strings.Cut(axis.Key, ".")
	if why, fixed := fixedKeys[units.Fold(root)]; fixed {
		return axis, fmt.Errorf("%s cannot vary: %s", units.Fold(root), why)
	}
	items, err := splitList(list)
	if err != nil {
		return axis, err
	}
	seen := map[string]bool{}
	for _, item := range items {
		values, err := expand(item, len(items) == 1)
		if err != nil {
			return axis, err
		}
		if len(axis.Values)+len(values) > maxRuns {
			return axis, errTooManyValues
		}
		for _, value := range values {
			amount := identity(value)
			if seen[amount] {
				return axis, fmt.Errorf("%s is listed twice (a comma separates values; write a half as 0.5)", units.Quote(string(value)))
			}
			seen[amount] = true
		}
		axis.Values = append(axis.Values, values...)
	}
	return axis, nil
}

// splitList cuts at the commas that lie outside brackets and quotes, so that
// a value may be a YAML list or mapping.
func splitList(list string) ([]string, error) {
	var (
		items        []string
		start, depth int
		quote        rune
		previous     = ','
	)
	for i, r := range list {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case (r == '"' || r == '\'') && strings.ContainsRune(",:[{", previous):
			quote = r
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case r == ',' && depth == 0:
			items = append(items, strings.TrimSpace(list[start:i]))
			start = i + 1
		}
		if r != ' ' {
			previous = r
		}
	}
	items = append(items, strings.TrimSpace(list[start:]))
	if depth != 0 || quote != 0 {
		return nil, errors.New("a bracket or quote has no partner")
	}
	if slices.Contains(items, "") {
		return nil, errors.New("a value is empty; write KEY=A,B,C, and quote the whole flag if it holds spaces")
	}
	return items, nil
}

// countCandidates refuses a grid that would take more than maxRuns, before
// any of it is built. The winner is run twice, to confirm it.
func countCandidates(axes []finding.Axis, seeds int) (int, error) {
	candidates := 1.0
	for _, axis := range axes {
		candidates *= float64(len(axis.Values))
	}
	switch runs := (candidates + 1) * float64(seeds); {
	case candidates >= maxRuns:
		return 0, fmt.Errorf("there are %s candidates or more, and %s: use fewer values", units.Number(candidates), runLimit)
	case runs > maxRuns:
		return 0, fmt.Errorf("the sweep needs %s runs, counting those that confirm the winner, and %s: use fewer values or fewer --seeds",
			units.Number(runs), runLimit)
	}
	return int(candidates), nil
}

// settingsAt gives the i'th point of the grid. The last axis moves fastest.
func settingsAt(axes []finding.Axis, i int) finding.Settings {
	settings := make(finding.Settings, len(axes))
	for _, axis := range slices.Backward(axes) {
		settings[axis.Key] = axis.Values[i%len(axis.Values)]
		i /= len(axis.Values)
	}
	return settings
}
