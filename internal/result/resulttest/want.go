package resulttest

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// WantFigures checks figures to within rounding. NaN stands for no samples.
func WantFigures(t *testing.T, r *result.Result, want map[string]float64) {
	t.Helper()
	for text, value := range want {
		f, err := rule.For(r).ParseFigure(text)
		if err != nil {
			t.Fatal(err)
		}
		got, ok := r.Lookup(f)
		if ok == math.IsNaN(value) || ok && !(math.Abs(got-value) <= 1e-9*math.Abs(value)) {
			t.Errorf("%s is %v (has samples: %v), want %v", text, got, ok, value)
		}
	}
}

// WantError checks that err says want.
func WantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error: %v\nwant one that says: %s", err, want)
	}
}

// Encode returns r as JSON.
func Encode(tb testing.TB, r *result.Result) []byte {
	tb.Helper()
	data, err := json.Marshal(r)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// Saved returns r as another process would read it.
func Saved(tb testing.TB, r *result.Result) *result.Result {
	tb.Helper()
	results, err := resultfile.Decode(bytes.NewReader(Encode(tb, r)), "r.json")
	if err != nil {
		tb.Fatal(err)
	}
	return results[0]
}

// WantSame shows where two documents first differ.
func WantSame(t *testing.T, got, want *result.Result) {
	t.Helper()
	a, b := Encode(t, got), Encode(t, want)
	if bytes.Equal(a, b) {
		return
	}
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	near := func(data []byte) []byte { return data[max(i-80, 0):min(i+80, len(data))] }
	t.Errorf("the results differ at byte %d:\n got …%s\nwant …%s", i, near(a), near(b))
}
