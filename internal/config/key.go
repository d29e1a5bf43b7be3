package config

import (
	"cmp"
	"errors"
	"fmt"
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

// MaxDuration is the longest run, and keeps every count of ticks within 31 bits.
const MaxDuration = 7 * 24 * time.Hour

// A Key describes a driver's option or a behaviour's parameter. Default, Min
// and Max are spelt as in a profile, and are empty where there is none.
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
		if given[i] == nil && key.Default != "" {
			given[i] = &Value{Kind: Scalar, Text: key.Default, Pos: v.Pos}
		}
	}
	return given
}

// Parse reads one of the key's values as a bool, int, float64, string,
// play.Duration or play.Range.
func (k Key) Parse(text string, tick time.Duration) (_ any, err error) {
	if len(k.Choices) > 0 {
		if text, err = OneOf(k.Choices)(text, tick); err != nil {
			return nil, err
		}
	}
	switch k.Type {
	case TypeText:
		return text, nil
	case TypeBool:
		return units.ParseBool(text)
	case TypeInt:
		return within(k, Tickless(units.ParseInt), tick)(text, tick)
	case TypeNumber:
		return within(k, Tickless(units.ParseFloat), tick)(text, tick)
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
func within[T cmp.Ordered](k Key, parse Parser[T], tick time.Duration) Parser[T] {
	limit := func(text string) Limit[T] {
		if v, err := parse(text, tick); err == nil {
			return Limit[T]{v, units.Printable(text)}
		}
		return Limit[T]{}
	}
	return Between(parse, limit(k.Min), limit(k.Max))
}

func (k Key) parseDuration(text string, tick time.Duration) (time.Duration, error) {
	longest := Limit[time.Duration]{MaxDuration, "7 days"}
	return within(k, Between(units.ParseDuration, Limit[time.Duration]{}, longest), tick)(text, tick)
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
