package result

import (
	"slices"
	"strings"
)

// Labels are a user's own words on a run, such as the build of the game. They decide nothing.
type Labels map[string]string

// Names lists them in order.
func (l Labels) Names() []string { return sortedKeys(l) }

// joinLabels gives a label on which the parts of a run differ each of their values.
func joinLabels(parts []*Result) Labels {
	values := map[string][]string{}
	for _, part := range parts {
		for name, value := range part.Labels {
			if !slices.Contains(values[name], value) {
				values[name] = append(values[name], value)
			}
		}
	}
	if len(values) == 0 {
		return nil
	}
	joined := Labels{}
	for name, each := range values {
		joined[name] = strings.Join(each, ", ")
	}
	return joined
}
