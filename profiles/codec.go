package profiles

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A codec ties one Go variable to its form in a profile.
type codec struct {
	// read stores v in the variable, or reports to r why it cannot.
	read func(r *resolver, v *Value, path string)
	// write gives the variable's form, or nil to leave its key out.
	write func(w *writer) *Value
	// schema describes the form to editors.
	schema func() *schema
	// fields is set when the form is a block of known keys.
	fields []field
}

// A field is one key of a block.
type field struct {
	name, help string
	codec
}

// single makes the codec of a variable whose form is a Scalar. The tick is
// passed along because any duration may be written in ticks.
func single[T any](into *T, parse func(text string, tick time.Duration) (T, error), format func(T, time.Duration) *Value, form func() *schema) codec {
	return codec{
		read: func(r *resolver, v *Value, path string) {
			if !r.isScalar(v, path) {
				return
			}
			if strings.IndexAny(v.Text, "“”‘’„") == 0 {
				r.add(v.Pos, path, "%s is in curly quotes: use straight ones", units.Quote(v.Text))
			} else if parsed, err := parse(v.Text, r.tick()); err != nil {
				r.add(v.Pos, path, "%v", err)
			} else {
				*into = parsed
			}
		},
		write:  func(w *writer) *Value { return format(*into, w.tick) },
		schema: form,
	}
}

// ranged makes the codec of a quantity from low to high.
func ranged[T int | float64 | time.Duration](into *T, low, high T, parse func(string, time.Duration) (T, error), format func(T) string, form func() *schema) codec {
	checked := func(text string, tick time.Duration) (T, error) {
		v, err := parse(text, tick)
		switch text = strings.TrimSpace(text); {
		case err == nil && v < low:
			err = fmt.Errorf("%s is too small: write %s or more", text, format(low))
		case err == nil && v > high, errors.Is(err, units.ErrTooLarge):
			err = fmt.Errorf("%.60s is above the limit of %s", units.Printable(text), format(high))
		}
		return v, err
	}
	return single(into, checked, func(v T, _ time.Duration) *Value { return scalar(format(v)) }, form)
}

// tickless adapts a parser that has no use for the tick.
func tickless[T any](parse func(string) (T, error)) func(string, time.Duration) (T, error) {
	return func(text string, _ time.Duration) (T, error) { return parse(text) }
}

func count(into *int, low, high int) codec {
	c := ranged(into, low, high, tickless(units.ParseInt), withCommas, func() *schema { return rangeSchema("integer", float64(low), float64(high)) })
	c.write = func(*writer) *Value { return scalar(strconv.Itoa(*into)) }
	return c
}

// tickCount is a count of ticks, which may say so.
func tickCount(into *int, low, high int) codec {
	c := count(into, low, high)
	read := c.read
	c.read = func(r *resolver, v *Value, path string) {
		bare := *v
		if number, unit, _ := strings.Cut(v.Text, "tick"); unit == "" || unit == "s" {
			bare.Text = number
		}
		read(r, &bare, path)
	}
	plain := c.schema
	c.schema = func() *schema {
		return &schema{AnyOf: []*schema{plain(), {Type: "string", Pattern: `^[0-9]+ ?ticks?$`}}}
	}
	return c
}

func number(into *float64, low, high float64) codec {
	return ranged(into, low, high, tickless(units.ParseFloat), units.FormatFloat, func() *schema { return rangeSchema("number", low, high) })
}

func share(into *float64, high float64) codec {
	return ranged(into, 0, high, tickless(units.ParseShare), units.FormatShare, refTo("share"))
}

func drift(into *float64, most float64) codec {
	return ranged(into, -most, most, tickless(units.ParsePPM), units.FormatPPM, refTo("drift"))
}

func period(into *time.Duration, shortest, longest time.Duration) codec {
	parse := func(text string, tick time.Duration) (time.Duration, error) {
		d, err := units.ParsePeriod(text, tick)
		if err == nil && (d < shortest || d > longest) {
			err = fmt.Errorf("%s is outside the limit of %s to %s (%s to %s)", strings.TrimSpace(text),
				units.FormatDuration(shortest), units.FormatDuration(longest), units.FormatPeriod(shortest), units.FormatPeriod(longest))
		}
		return d, err
	}
	return single(into, parse, func(d, _ time.Duration) *Value { return scalar(units.FormatPeriod(d)) }, refTo("rate"))
}

// duration makes the codec of a time from shortest to longest.
func duration(into *time.Duration, shortest, longest time.Duration) codec {
	inDays := func(d time.Duration) string {
		if d == maxDuration {
			return "7 days"
		}
		return units.FormatDuration(d)
	}
	c := ranged(into, shortest, longest, units.ParseDuration, inDays, refTo("duration"))
	c.write = func(w *writer) *Value {
		if *into%time.Microsecond != 0 && *into%w.tick == 0 {
			return scalar(fmt.Sprintf("%d ticks", *into/w.tick))
		}
		return scalar(units.FormatDuration(*into))
	}
	return c
}

func seed(into *uint64) codec {
	parse := func(text string) (uint64, error) {
		if n, err := strconv.ParseUint(text, 10, 64); err == nil && n > math.MaxInt32 {
			return n, nil
		}
		n, err := units.ParseInt(text)
		if err == nil && n < 0 {
			err = fmt.Errorf("%d is negative: write 0 or more", n)
		}
		return uint64(n), err
	}
	format := func(n uint64, _ time.Duration) *Value { return scalar(strconv.FormatUint(n, 10)) }
	return single(into, tickless(parse), format, func() *schema { return &schema{Type: "integer", Minimum: new(0.0)} })
}

func flag(into *bool) codec {
	format := func(b bool, _ time.Duration) *Value { return scalar(strconv.FormatBool(b)) }
	return single(into, tickless(units.ParseBool), format, ofType("boolean"))
}

// word makes the codec of a name that somebody else checks.
func word(into *string) codec {
	parse := func(text string) (string, error) {
		if text = strings.TrimSpace(text); text == "" {
			return "", errNoValue
		}
		return text, nil
	}
	return single(into, tickless(parse), func(text string, _ time.Duration) *Value { return quotedScalar(text) }, ofType("string"))
}

func choice[T ~string](into *T, choices ...T) codec {
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = string(c)
	}
	parse := func(text string) (T, error) {
		if name, ok := units.Match(text, names); ok {
			return T(name), nil
		}
		return "", fmt.Errorf("expected %s, not %s", units.Or(names), units.Quote(text))
	}
	format := func(c T, _ time.Duration) *Value { return scalar(string(c)) }
	return single(into, tickless(parse), format, func() *schema { return &schema{Enum: names} })
}

// words makes the codec of a list of text, of which one item may stand alone.
func words(into *[]string) codec {
	return codec{
		read: func(r *resolver, v *Value, path string) {
			*into = nil
			for _, item := range r.scalars(v, path) {
				*into = append(*into, item.Text)
			}
		},
		write: func(*writer) *Value {
			list := &Value{Kind: List}
			for _, text := range *into {
				list.Items = append(list.Items, quotedScalar(text))
			}
			return list
		},
		schema: refTo("words"),
	}
}

// untouched makes the codec of a block that somebody else checks.
func untouched(into **Value) codec {
	return codec{
		read: func(r *resolver, v *Value, path string) {
			if *into = nil; r.isBlock(v, path) && len(v.Items) > 0 {
				*into = v
			}
		},
		write:  func(*writer) *Value { return &Value{Kind: Map, Items: (*into).items()} },
		schema: ofType("object"),
	}
}

// block makes the codec of a fixed set of keys. Those that a profile leaves
// out keep the values that their variables have.
func block(fields ...field) codec {
	return codec{
		fields: fields,
		read:   func(r *resolver, v *Value, path string) { r.readBlock(fields, v, path) },
		write: func(w *writer) *Value {
			m := &Value{Kind: Map}
			for _, f := range fields {
				if item := f.write(w); item != nil {
					m.Items = append(m.Items, item.as(f.name))
				}
			}
			return m
		},
		schema: func() *schema { return blockSchema(fields) },
	}
}

// onlyIf leaves c's key out of a written profile unless the condition holds.
func (c codec) onlyIf(condition bool) codec {
	if !condition {
		c.write = func(*writer) *Value { return nil }
	}
	return c
}

// withCommas writes 200000 as "200,000", for messages.
func withCommas(n int) string {
	text := strconv.Itoa(n)
	for i := len(text) - 3; i > 0 && n >= 10_000; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
