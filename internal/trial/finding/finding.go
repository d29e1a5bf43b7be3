// Package finding holds what tune, capacity and hunt find, as the plain data of
// their JSON. Reports read it without importing what runs a test.
package finding

import (
	"encoding/json"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// Format is the version of the JSON form of each finding.
const Format = 1

// A Column describes a figure that a table shows.
type Column struct {
	Figure string           `json:"figure"`
	Unit   metric.Unit      `json:"unit,omitempty"`
	Worse  metric.Direction `json:"worse,omitempty"`
}

// ColumnOf describes f.
func ColumnOf(f result.Figure) Column { return Column{f.String(), f.Unit, f.Worse} }

// Settings gives each varied key its value.
type Settings map[string]Value

// A Value is a setting as it would follow "--set KEY=".
type Value string

// MarshalJSON writes numbers and booleans as such, as a profile would.
func (v Value) MarshalJSON() ([]byte, error) {
	if v == "true" || v == "false" || strings.Trim(string(v), "-.0123456789") == "" && json.Valid([]byte(v)) {
		return []byte(v), nil
	}
	return json.Marshal(string(v))
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (v *Value) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(v))
	}
	*v = Value(data)
	return nil
}
