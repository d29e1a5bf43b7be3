package recording

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

// readTimes gives the probes their times, and turns round a table that has
// the newest first. Times that cannot be read leave the probes evenly spaced.
func (t *table) readTimes(r *Recording, probes []probe, interval time.Duration) {
	times, ofDay := timesOfDay(t.times)
	ok := ofDay
	if !ok {
		times, ok = t.numericTimes(r, interval)
	}
	if !ok {
		if interval == 0 {
			r.warn("the times in column %s are not clear, so they are not used: put their unit in the header, or set interval", t.describe(t.timeAt))
		}
		return
	}
	rising := 0
	for i := 1; i < len(times); i++ {
		// A step of over half a day may be one past midnight.
		if min(times[i], times[i-1]) != untimed && (!ofDay || (times[i]-times[i-1]).Abs() < 12*time.Hour) {
			rising += cmp.Compare(times[i], times[i-1])
		}
	}
	if rising < 0 {
		slices.Reverse(times)
		slices.Reverse(probes)
		r.note("the newest row is first, so the rows are replayed from the bottom")
	}
	var clock steadyClock
	for i, at := range times {
		if at != untimed {
			probes[i].sent = clock.read(at)
		}
	}
}

func timesOfDay(cells []cell) ([]time.Duration, bool) {
	times := slices.Repeat([]time.Duration{untimed}, len(cells))
	for i, c := range cells {
		if at, ok := timeOfDay(c.text); ok {
			times[i] = at
		} else if c.text != "" {
			return nil, false
		}
	}
	return times, true
}

func (t *table) numericTimes(r *Recording, interval time.Duration) ([]time.Duration, bool) {
	mark, err := decimalMark(t.times, t.usualMark())
	_, unit := parseName(t.name(t.timeAt))
	values := make([]float64, len(t.times))
	for i, c := range t.times {
		digits, own := splitNumber(c.text)
		values[i], unit = parseDigits(digits, mark), cmp.Or(unit, own)
		// A spreadsheet that writes 1.72E+12 has thrown the digits away.
		if err != nil || math.IsNaN(values[i]) && c.text != "" || strings.Contains(digits, "E+") && values[i] >= 1e9 {
			return nil, false
		}
	}
	known := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(known) < 2 {
		return nil, false
	}
	// Lost probes have no time, and yet take their steps.
	span := slices.Max(known) - slices.Min(known)
	step, precision := span/float64(len(values)-1), time.Nanosecond
	// A spreadsheet counts days from 1900, and these are the years 2000 to 2100.
	if unit == 0 && known[0] > 36526 && known[0] < 73051 && (step < 0.001 || hasWord(t.name(t.timeAt), []string{"date", "datetime"})) {
		unit, precision = 24*time.Hour, time.Millisecond
	}
	unit = cmp.Or(unit, epochUnit(known[0]))
	if unit == 0 {
		if interval != 0 || !(step >= 0.001 && step <= 5) {
			return nil, false
		}
		unit = time.Second
		r.warn("the times in column %s have no unit, so they are taken as seconds; if they are not, set interval", t.describe(t.timeAt))
	}
	times := slices.Repeat([]time.Duration{untimed}, len(values))
	for i, value := range values {
		if since := (value - known[0]) * float64(unit); math.Abs(since) <= float64(maxLength) {
			times[i] = time.Duration(math.Round(since)).Round(precision)
		}
	}
	return times, true
}

// epochUnit is the unit in which a number is a date from 2001 to 2128, if any.
func epochUnit(value float64) time.Duration {
	for unit := time.Second; unit > 0; unit /= 1000 {
		if seconds := value * unit.Seconds(); seconds >= 1e9 && seconds < 5e9 {
			return unit
		}
	}
	return 0
}
