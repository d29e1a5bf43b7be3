package result

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Seconds is a time.Duration that JSON holds as a number of seconds.
type Seconds time.Duration

// Float returns the number of seconds.
func (s Seconds) Float() float64 { return float64(s) / float64(time.Second) }

// String writes s for a reader: to the millisecond below a second, and to a
// hundredth of a second above.
func (s Seconds) String() string {
	d := time.Duration(s)
	if d < time.Second {
		return units.FormatDuration(d.Round(time.Millisecond))
	}
	return units.FormatDuration(d.Round(10 * time.Millisecond))
}

// MarshalJSON writes a number of seconds.
func (s Seconds) MarshalJSON() ([]byte, error) { return json.Marshal(s.Float()) }

// UnmarshalJSON reads a number of seconds.
func (s *Seconds) UnmarshalJSON(data []byte) error {
	var seconds float64
	if err := json.Unmarshal(data, &seconds); err != nil {
		return err
	}
	nanoseconds := math.Round(seconds * float64(time.Second))
	if math.Abs(nanoseconds) >= math.MaxInt64 {
		return fmt.Errorf("%g seconds is out of range", seconds)
	}
	*s = Seconds(nanoseconds)
	return nil
}

// A Span is a named stretch of the run, from From up to but not including Until.
type Span struct {
	Name        string
	From, Until time.Duration
}

type spanJSON struct {
	Name  string  `json:"name"`
	From  Seconds `json:"from"`
	Until Seconds `json:"until"`
}

// MarshalJSON writes the times in seconds.
func (s Span) MarshalJSON() ([]byte, error) {
	return json.Marshal(spanJSON{s.Name, Seconds(s.From), Seconds(s.Until)})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (s *Span) UnmarshalJSON(data []byte) error {
	var saved spanJSON
	err := json.Unmarshal(data, &saved)
	*s = Span{saved.Name, time.Duration(saved.From), time.Duration(saved.Until)}
	return err
}
