package behaviour

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Type is what a parameter holds.
type Type string

// The types of parameter. Only its behaviour can judge what is inside a list
// or a mapping.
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

// durationMax is the longest run, and keeps every count of ticks within 31 bits.
const durationMax = 7 * 24 * time.Hour

// A Param describes one parameter. Default, Min and Max are spelt as in a
// profile, and are empty where there is none.
type Param struct {
	Name    string   `json:"name"`
	Type    Type     `json:"type"`
	Help    string   `json:"description"`
	Default string   `json:"default,omitempty"`
	Min     string   `json:"min,omitempty"`
	Max     string   `json:"max,omitempty"`
	Choices []string `json:"choices,omitempty"`
}

// A scalar holds a value in the field for its type. A duration is a span with
// equal ends.
type scalar struct {
	boolean bool
	integer int
	number  float64
	span    play.Range

	low, high float64 // what is compared with Min and Max
}

// Index finds a name as it is written or else, if that leaves no doubt, in
// another case or with other hyphens, as with every key of a profile. It
// returns -1 if there is none.
func Index(names []string, written string) int {
	if i := slices.Index(names, written); i >= 0 {
		return i
	}
	folded := units.Fold(written)
	alike := func(name string) bool { return units.Fold(name) == folded }
	if i := slices.IndexFunc(names, alike); !slices.ContainsFunc(names[i+1:], alike) {
		return i
	}
	return -1
}

// visit calls use with a Value for each of params: the user's, or the default,
// or Null. It returns all the faults that it and use find.
func visit(params []Param, given Value, use func(i int, v Value) error) error {
	if given.Kind == Scalar || given.Kind == List {
		return errors.New("expected a mapping of names to values")
	}
	names := make([]string, len(params))
	values := make([]Value, len(params))
	for i, p := range params {
		names[i] = p.Name
		if p.Default != "" {
			values[i] = Value{Kind: Scalar, Text: p.Default}
		}
	}
	var faults []error
	taken := make([]bool, len(params))
	for _, item := range given.Items {
		switch i := Index(names, item.Key); {
		case len(params) == 0:
			faults = append(faults, Under(item.Key, errors.New("unknown name: this behaviour has no parameters")))
		case i < 0:
			faults = append(faults, Under(item.Key, errors.New("unknown name: "+units.Suggest(item.Key, names))))
		case taken[i]:
			faults = append(faults, Under(item.Key, fmt.Errorf("%s is given twice: remove one", units.Quote(names[i]))))
		case item.Kind != Null:
			values[i], taken[i] = item, true
		}
	}
	for i, v := range values {
		faults = append(faults, Under(names[i], use(i, v)))
	}
	return errors.Join(faults...)
}

// parse checks a value that is not Null against the parameter.
func (p Param) parse(v Value, tick time.Duration) (scalar, error) {
	switch {
	case p.Type == TypeList && v.Kind == List, p.Type == TypeMap && v.Kind == Map:
		return scalar{}, nil
	case p.Type == TypeList, p.Type == TypeMap:
		return scalar{}, fmt.Errorf("expected a %s", p.Type)
	case v.Kind != Scalar:
		return scalar{}, fmt.Errorf("expected one value (%s), not a list or mapping", p.Type)
	case len(p.Choices) > 0 && !slices.Contains(p.Choices, v.Text):
		return scalar{}, fmt.Errorf("%s is not a choice: %s", units.Quote(v.Text), units.Printable(units.Suggest(v.Text, p.Choices)))
	}
	parsed, err := p.Type.parse(v.Text, tick)
	if err != nil {
		return scalar{}, err
	}
	if least, err := p.Type.parse(p.Min, tick); err == nil && parsed.low < least.low {
		return scalar{}, fmt.Errorf("%s is too small: the least is %s", units.Quote(v.Text), units.Printable(p.Min))
	}
	if most, err := p.Type.parse(p.Max, tick); err == nil && parsed.high > most.high {
		return scalar{}, fmt.Errorf("%s is too large: the most is %s", units.Quote(v.Text), units.Printable(p.Max))
	}
	return parsed, nil
}

// validate finds the mistakes of a behaviour's author.
func validate(params []Param) error {
	taken := names{}
	for _, p := range params {
		if err := cmp.Or(taken.claim(p.Name), p.validate()); err != nil {
			return Under(p.Name, err)
		}
	}
	return nil
}

func (p Param) validate() error {
	const anyTick = time.Second / 60
	for _, text := range []string{p.Default, p.Min, p.Max} {
		if _, err := p.Type.parse(text, anyTick); text != "" && err != nil {
			return err
		}
	}
	return nil
}

// names is a set of names that users can type and terminals can show.
type names map[string]bool

func (n names) claim(name string) error {
	switch {
	case name == "" || name != units.Printable(name):
		return errors.New("its name is empty or cannot be printed")
	case n[name]:
		return errors.New("its name is used twice")
	}
	n[name] = true
	return nil
}

func (t Type) parse(text string, tick time.Duration) (p scalar, err error) {
	switch t {
	case TypeText:
	case TypeBool:
		p.boolean, err = units.ParseBool(text)
	case TypeInt:
		p.integer, err = units.ParseInt(text)
		p.low, p.high = float64(p.integer), float64(p.integer)
	case TypeNumber:
		p.number, err = units.ParseFloat(text)
		p.low, p.high = p.number, p.number
	case TypeDuration, TypeRange:
		p.span, err = parseRange(text, tick)
		if err == nil && t == TypeDuration && p.span.Low != p.span.High {
			err = fmt.Errorf("expected one duration, not the range %s", units.Quote(text))
		}
		p.low, p.high = float64(p.span.Low.Length(tick)), float64(p.span.High.Length(tick))
	default:
		err = fmt.Errorf("a %s cannot be written as %s", t, units.Quote(text))
	}
	return p, err
}

// parseRange reads the text with two lengths of tick, and tells from the
// difference how much of each end was written in ticks.
func parseRange(text string, tick time.Duration) (play.Range, error) {
	ends := map[time.Duration]play.Duration{}
	low, high, err := units.ParseRange(text, func(end string) (time.Duration, error) {
		length, err := units.ParseDuration(end, tick)
		if err != nil {
			return 0, err
		}
		if length > durationMax {
			return 0, fmt.Errorf("%s is too long: the limit is 7 days", units.Quote(end))
		}
		once, err1 := units.ParseDuration(end, time.Second)
		twice, err2 := units.ParseDuration(end, 2*time.Second)
		ends[length] = play.Duration{Time: max(0, 2*once-twice), Ticks: (twice - once).Seconds()}
		return length, errors.Join(err1, err2)
	})
	return play.Range{Low: ends[low], High: ends[high]}, err
}
