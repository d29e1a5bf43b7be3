package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Type is what a Key holds.
type Type string

// The types.
const (
	TypeBool     Type = "boolean"
	TypeInt      Type = "integer"
	TypeNumber   Type = "number"
	TypeText     Type = "text"
	TypeDuration Type = "duration"
	TypeRange    Type = "duration range"
	TypeList     Type = "list"
	TypeMap      Type = "mapping"
)

// A Key describes a setting. Default, Min and Max are spelt as in a profile,
// and are empty where there is none.
type Key struct {
	Name    string   `json:"name"`
	Type    Type     `json:"type"`
	Help    string   `json:"description"`
	Default string   `json:"default,omitempty"`
	Min     string   `json:"min,omitempty"`
	Max     string   `json:"max,omitempty"`
	Choices []string `json:"choices,omitempty"`
}

// Given gives the item of v for each of keys, or else its default, or else nil.
func (d *Decoder) Given(v *Value, path string, keys []Key) []*Value {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Name
	}
	given := d.Block(v, path, names)
	for i, key := range keys {
		given[i] = cmp.Or(given[i], key.DefaultValue(v.Pos))
	}
	return given
}

// DefaultValue gives the default as if it were written at pos, or nil if there is none.
func (k Key) DefaultValue(pos Pos) *Value {
	switch {
	case k.Default == "":
		return nil
	case k.Type == TypeList && k.Default == "[]", k.Type == TypeMap && k.Default == "{}":
		return &Value{Pos: pos}
	}
	return &Value{Kind: Scalar, Text: k.Default, Pos: pos}
}

// Parse reads one of the key's values as a bool, int, float64, string,
// play.Duration or play.Range.
func (k Key) Parse(text string, tick time.Duration) (any, error) {
	if len(k.Choices) > 0 {
		i := Index(k.Choices, text)
		if i < 0 {
			return nil, fmt.Errorf("expected %s, not %s", units.Printable(units.Or(k.Choices)), units.Quote(text))
		}
		text = k.Choices[i]
	}
	switch k.Type {
	case TypeText:
		return text, nil
	case TypeBool:
		return units.ParseBool(text)
	case TypeInt:
		return within(k, Tickless(units.ParseInt))(text, tick)
	case TypeNumber:
		return within(k, Tickless(units.ParseFloat))(text, tick)
	case TypeRange:
		return k.parseRange(text, tick)
	case TypeDuration:
		span, err := k.parseRange(text, tick)
		if err == nil && span.Low != span.High {
			err = fmt.Errorf("expected one duration, not the range %s", units.Quote(text))
		}
		return span.Low, err
	}
	return nil, fmt.Errorf("a %s cannot be written as %s", k.Type, units.Quote(text))
}

// within holds a parser to the key's limits.
func within[T cmp.Ordered](k Key, parse Parser[T]) Parser[T] {
	return func(text string, tick time.Duration) (T, error) {
		limit := func(text string) (_ T, spelt string) {
			if text == "" {
				return *new(T), ""
			}
			value, err := parse(text, tick)
			if n, isInt := any(value).(int); isInt && err == nil {
				return value, units.Number(float64(n))
			} else if err != nil {
				return value, ""
			}
			return value, units.Printable(text)
		}
		value, err := parse(text, tick)
		if low, spelt := limit(k.Min); spelt != "" && err == nil && value < low {
			return value, fmt.Errorf("%s is too small: write %s or more", units.Printable(strings.TrimSpace(text)), spelt)
		}
		if high, spelt := limit(k.Max); spelt != "" && (err == nil && value > high || errors.Is(err, units.ErrTooLarge)) {
			return value, fmt.Errorf("%.60s is above the limit of %s", units.Printable(strings.TrimSpace(text)), spelt)
		}
		return value, err
	}
}

// longest has the limit of any duration, which keeps every count of ticks within 31 bits.
var longest = Key{Max: "7 days"}

func (k Key) parseDuration(text string, tick time.Duration) (time.Duration, error) {
	return within(k, within(longest, units.ParseDuration))(text, tick)
}

// parseRange reads each end with two lengths of tick, and tells from the
// difference how much of it was written in ticks.
func (k Key) parseRange(text string, tick time.Duration) (play.Range, error) {
	ends := map[time.Duration]play.Duration{}
	low, high, err := units.ParseRange(text, func(end string) (time.Duration, error) {
		length, err := k.parseDuration(end, tick)
		if err != nil {
			return 0, err
		}
		once, err1 := units.ParseDuration(end, time.Second)
		twice, err2 := units.ParseDuration(end, 2*time.Second)
		ends[length] = play.Duration{Time: max(0, 2*once-twice), Ticks: (twice - once).Seconds()}
		return length, errors.Join(err1, err2)
	})
	return play.Range{Low: ends[low], High: ends[high]}, err
}
