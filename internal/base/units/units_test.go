package units

import (
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const ms = time.Millisecond

// assertParses checks the texts that parse reads, and a part of the message
// for those that it refuses.
func assertParses[T comparable](t *testing.T, parse func(string) (T, error), read map[string]T, refused map[string]string) {
	t.Helper()
	for text, want := range read {
		if got, err := parse(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
	for text, want := range refused {
		if got, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v, want an error with %q", text, got, err, want)
		}
	}
}

func duration(text string) (time.Duration, error) { return ParseDuration(text, 16*ms) }

func period(text string) (time.Duration, error) { return ParsePeriod(text, 16*ms) }

func TestParseDuration(t *testing.T) {
	assertParses(t, duration, map[string]time.Duration{
		"0": 0, "80ms": 80 * ms, " 80 MS ": 80 * ms, "80\u00a0ms": 80 * ms, "0.1s": 100 * ms, ".5s": 500 * ms, "1e3ms": time.Second,
		"1m30s": 90 * time.Second, "1 min 30 sec": 90 * time.Second, "7d": 168 * time.Hour, "250µs": 250 * time.Microsecond,
		"4 ticks": 64 * ms, "1 tick": 16 * ms, "0.5ticks": 8 * ms, "168h0m0.000000001s": 168*time.Hour + 1,
	}, map[string]string{
		"30": "write 30s, 30ms or 30 ticks", "": "empty", "-1s": "negative", "1,5s": `write "1.5s" or "15s"`, "1m30": "expected a duration",
		"1m-30s": "expected a duration", "1:30": "expected a duration", "5 weeks": "expected a duration", "1e30s": "too large", "NaN": "expected",
		"1 000 ms": "expected a duration", "1 0s": "expected a duration",
	})
	if _, err := ParseDuration("4 ticks", 0); err == nil {
		t.Error("ticks were given a length out of nowhere")
	}
}

func TestParsePeriod(t *testing.T) {
	assertParses(t, period,
		map[string]time.Duration{"60Hz": time.Second / 60, "30 fps": time.Second / 30, "62.5hz": 16 * ms, "7ms": 7 * ms, "2 ticks": 32 * ms},
		map[string]string{"60": "write 60Hz or 60ms", "0Hz": "not above 0", "1e10Hz": "too fast", "1e-20Hz": "too slow", "1kHz": "expected a rate"})
}

func TestParseShares(t *testing.T) {
	assertParses(t, ParseShare,
		map[string]float64{"0": 0, "7%": 0.07, "2 %": 0.02, "0.1%": 0.001, "100%": 1},
		map[string]string{"0.02": "write 2% or 0.02%", "5": "write 5%", "101%": "from 0% to 100%", "-1%": "from 0% to 100%", "1,5%": "comma"})
	assertParses(t, ParsePPM,
		map[string]float64{"0": 0, "200ppm": 2e-4, "-200 PPM": -2e-4, "0.02%": 2e-4},
		map[string]string{"200": "write 200ppm or 200%", "1s": "parts per million"})
}

func TestParseNumbers(t *testing.T) {
	assertParses(t, ParseInt,
		map[string]int{"0": 0, "+5": 5, "-5": -5, "10_000": 10000, "1e3": 1000, "5.0": 5},
		map[string]string{
			"010": "write 10", "2.9": "whole number", "0x10": "whole number", "1k": "whole number", "1 000": "whole number",
			"1.000": "such as 1000", "1,000": "such as 1000", "1e30": "too large",
		})
	assertParses(t, ParseFloat, map[string]float64{"0.5": 0.5, "-2": -2}, map[string]string{"inf": "expected", "1e999": "too large", "2s": "no unit"})
	assertParses(t, ParseBool, map[string]bool{"True": true, "on": true, "NO": false, "0": false}, map[string]string{"maybe": "true or false"})
}

func TestParseData(t *testing.T) {
	assertParses(t, ParseBitRate,
		map[string]int64{"0": 0, "10Mbit": 10e6, "512 kbit/s": 512e3, "10Mbps": 10e6, "2MB/s": 16e6, "1Kibit": 1024},
		map[string]string{"10": "write 10kbit or 10Mbit", "10MB": "expected a rate", "-1kbit": "negative", "0.1bit": "too small"})
	assertParses(t, ParseSize,
		map[string]int64{"1200B": 1200, "64 KiB": 65536, "1MB": 1e6, "3 bytes": 3},
		map[string]string{"1200": "write 1200B or 1200kB", "1Mb": "expected a size", "1e30B": "too large"})
}

func TestParseRange(t *testing.T) {
	ends := func(text string) ([2]time.Duration, error) {
		low, high, err := ParseRange(text, duration)
		return [2]time.Duration{low, high}, err
	}
	assertParses(t, ends,
		map[string][2]time.Duration{"5ms": {5 * ms, 5 * ms}, "20..80ms": {20 * ms, 80 * ms}, "0 .. 1s": {0, time.Second}, "500ms..1.5s": {500 * ms, 1500 * ms}},
		map[string]string{"80..20ms": "backwards", "1...5s": "two dots", "1s..": "empty", "1..1m30s": "no unit"})
}

func assertReadsBack[T comparable](t interface{ Errorf(string, ...any) }, v T, format func(T) string, parse func(string) (T, error)) {
	if got, err := parse(format(v)); err != nil || got != v {
		t.Errorf("%v was written as %q, and read as %v, %v", v, format(v), got, err)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := time.Duration(rapid.Int64Range(1, math.MaxInt64).Draw(t, "duration"))
		n := rapid.Int64Range(0, 1<<53).Draw(t, "count")
		share := rapid.Float64Range(0, 1).Draw(t, "share")
		assertReadsBack(t, d, FormatDuration, duration)
		assertReadsBack(t, d, FormatPeriod, period)
		assertReadsBack(t, time.Second/time.Duration(1+n%1000), FormatPeriod, period)
		assertReadsBack(t, n, FormatSize, ParseSize)
		assertReadsBack(t, n, FormatBitRate, ParseBitRate)
		assertReadsBack(t, share, FormatShare, ParseShare)
		assertReadsBack(t, -share, FormatPPM, ParsePPM)
	})
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{"1m30.5s", "4 ticks", "59.94Hz", "1e-3 %", "-200ppm", "1.5 MiB", "2MB/s", "1_000", "20..80ms"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		readsBackIfRead(t, text, FormatDuration, duration)
		readsBackIfRead(t, text, FormatPeriod, period)
		readsBackIfRead(t, text, FormatShare, ParsePercent)
		readsBackIfRead(t, text, FormatPPM, ParsePPM)
		readsBackIfRead(t, text, FormatFloat, ParseFloat)
		readsBackIfRead(t, text, FormatSize, ParseSize)
		readsBackIfRead(t, text, FormatBitRate, ParseBitRate)
		if low, high, err := ParseRange(text, ParseInt); err == nil && low > high {
			t.Errorf("got %d..%d", low, high)
		}
	})
}

func readsBackIfRead[T comparable](t *testing.T, text string, format func(T) string, parse func(string) (T, error)) {
	t.Helper()
	v, err := parse(text)
	if err != nil {
		if Printable(err.Error()) != err.Error() {
			t.Errorf("the error cannot be shown: %q", err)
		}
	} else if len(format(v)) < 100 { // in a larger unit, a vast number may be too large
		assertReadsBack(t, v, format, parse)
	}
}
