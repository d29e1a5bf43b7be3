package result

import (
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Steering is a change that was made to a group while the run went on. It has only the values that changed.
type Steering struct {
	At      Seconds `json:"at"`
	Group   string  `json:"group"`
	Bots    *int    `json:"bots,omitempty"`
	Network string  `json:"network,omitempty"`
}

// String writes the change without its time, as in "train: 24 bots, on 3g".
func (s Steering) String() string {
	var values []string
	if s.Bots != nil {
		values = append(values, units.Plural(*s.Bots, "bot"))
	}
	if s.Network != "" {
		values = append(values, "on "+s.Network)
	}
	return units.Printable(s.Group) + ": " + units.Printable(strings.Join(values, ", "))
}
