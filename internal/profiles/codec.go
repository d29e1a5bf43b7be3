package profiles

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// A codec ties one Go variable to its form in a profile.
type codec struct {
	// read stores v in the variable, or reports to r why it cannot.
	read func(r *resolver, v *config.Value, path string)
	// write gives the variable's form, or nil to leave its key out.
	write func(w *writer) *config.Value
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

// single makes the codec of a variable whose form is a Scalar.
func single[T any](into *T, parse config.Parser[T], format func(T) *config.Value, form func() *schema) codec {
	return codec{
		read:   func(r *resolver, v *config.Value, path string) { config.Read(&r.Decoder, into, parse, v, path) },
		write:  func(*writer) *config.Value { return format(*into) },
		schema: form,
	}
}

// ranged makes the codec of a quantity from low to high.
func ranged[T cmp.Ordered](into *T, low, high T, parse config.Parser[T], format func(T) string, form func() *schema) codec {
	parse = config.Between(parse, config.Limit[T]{Value: low, Text: format(low)}, config.Limit[T]{Value: high, Text: format(high)})
	return single(into, parse, func(v T) *config.Value { return config.Bare(format(v)) }, form)
}

func count(into *int, low, high int) codec { return whole(into, low, high, units.ParseInt) }

func whole(into *int, low, high int, parse func(string) (int, error)) codec {
	inMessages := func(n int) string { return units.Number(float64(n)) }
	c := ranged(into, low, high, config.Tickless(parse), inMessages, func() *schema { return rangeSchema("integer", float64(low), float64(high)) })
	c.write = func(*writer) *config.Value { return config.Bare(strconv.Itoa(*into)) }
	return c
}

// tickCount is a count of ticks, which may say so.
func tickCount(into *int, low, high int) codec {
	c := whole(into, low, high, func(text string) (int, error) {
		return units.ParseInt(strings.TrimSuffix(strings.TrimSuffix(text, "ticks"), "tick"))
	})
	plain := c.schema
	c.schema = func() *schema {
		return &schema{AnyOf: []*schema{plain(), {Type: "string", Pattern: `^[0-9]+ ?ticks?$`}}}
	}
	return c
}

func number(into *float64, low, high float64) codec {
	return ranged(into, low, high, config.Tickless(units.ParseFloat), units.FormatFloat, func() *schema { return rangeSchema("number", low, high) })
}

func share(into *float64, high float64) codec {
	return ranged(into, 0, high, config.Tickless(units.ParseShare), units.FormatShare, refTo("share"))
}

func drift(into *float64, most float64) codec {
	return ranged(into, -most, most, config.Tickless(units.ParsePPM), units.FormatPPM, refTo("drift"))
}

// period makes the codec of a rate. A tick cannot be written in ticks.
func period(into *time.Duration, isTick bool) codec {
	const shortest, longest = minTick, maxTick
	parse := func(text string, tick time.Duration) (time.Duration, error) {
		if isTick {
			tick = 0
		}
		d, err := units.ParsePeriod(text, tick)
		if err == nil && (d < shortest || d > longest) {
			err = fmt.Errorf("%s is outside the limit of %s to %s (%s to %s)", strings.TrimSpace(text),
				units.FormatDuration(shortest), units.FormatDuration(longest), units.FormatPeriod(shortest), units.FormatPeriod(longest))
		}
		return d, err
	}
	return single(into, parse, func(d time.Duration) *config.Value { return config.Bare(units.FormatPeriod(d)) }, refTo("rate"))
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
	c.write = func(w *writer) *config.Value {
		if *into%time.Microsecond != 0 && *into%w.tick == 0 {
			return config.Bare(fmt.Sprintf("%d ticks", *into/w.tick))
		}
		return config.Bare(units.FormatDuration(*into))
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
	format := func(n uint64) *config.Value { return config.Bare(strconv.FormatUint(n, 10)) }
	return single(into, config.Tickless(parse), format, func() *schema { return &schema{Type: "integer", Minimum: new(0.0)} })
}

func flag(into *bool) codec {
	format := func(b bool) *config.Value { return config.Bare(strconv.FormatBool(b)) }
	return single(into, config.Tickless(units.ParseBool), format, ofType("boolean"))
}

// word makes the codec of a name that somebody else checks.
func word(into *string) codec {
	parse := func(text string) (string, error) {
		if text = strings.TrimSpace(text); text == "" || strings.IndexAny(text, "“”‘’„") == 0 { // Read names the quotes
			return "", config.ErrNoValue
		}
		return text, nil
	}
	return single(into, config.Tickless(parse), config.Text, ofType("string"))
}

func choice[T ~string](into *T, choices ...T) codec {
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = string(c)
	}
	parse := func(text string, tick time.Duration) (T, error) {
		name, err := config.OneOf(names)(text, tick)
		return T(name), err
	}
	return single(into, parse, func(c T) *config.Value { return config.Bare(string(c)) }, func() *schema { return &schema{Enum: names} })
}

// words makes the codec of a list of text, of which one item may stand alone.
func words(into *[]string) codec {
	return codec{
		read: func(r *resolver, v *config.Value, path string) {
			*into = nil
			for _, item := range r.Scalars(v, path) {
				*into = append(*into, item.Text)
			}
		},
		write: func(*writer) *config.Value {
			list := &config.Value{Kind: config.List}
			for _, text := range *into {
				list.Items = append(list.Items, config.Text(text))
			}
			return list
		},
		schema: refTo("words"),
	}
}

// block makes the codec of a fixed set of keys. Those that a profile leaves
// out keep the values that their variables have.
func block(fields ...field) codec {
	return codec{
		fields: fields,
		read:   func(r *resolver, v *config.Value, path string) { r.readBlock(fields, v, path) },
		write: func(w *writer) *config.Value {
			m := &config.Value{Kind: config.Map}
			for _, f := range fields {
				if item := f.write(w); item != nil {
					m.Items = append(m.Items, item.As(f.name))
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
		c.write = func(*writer) *config.Value { return nil }
	}
	return c
}
