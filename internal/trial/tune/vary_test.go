package tune

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

var goodLists = map[string][]finding.Value{
	"0.5,1, 2 ,4":                  {"0.5", "1", "2", "4"},
	"0.1..0.3/0.1":                 {"0.1", "0.2", "0.3"},
	"1..4":                         {"1", "2", "3", "4"},
	"10..45/10":                    {"10", "20", "30", "40"},
	"0.5,1..3/1":                   {"0.5", "1", "2", "3"},
	"1%..2 %/0.5%":                 {"1%", "1.5%", "2%"},
	"20..60ms/20":                  {"20ms", "40ms", "60ms"},
	"0..1s/500ms":                  {"0ms", "500ms", "1000ms"},
	"1s..2s/1s":                    {"1s", "2s"},
	"1 tick..2 ticks/1":            {"1 tick", "2 tick"},
	"-100ppm..100ppm/100ppm":       {"-100ppm", "0ppm", "100ppm"},
	"500kbit/s..1Mbit/s/250kbit/s": {"500kbit/s", "750kbit/s", "1000kbit/s"},
	"20ms..40ms,40ms..80ms":        {"20ms..40ms", "40ms..80ms"},
	"../a.txt,player's.txt,4g":     {"../a.txt", "player's.txt", "4g"},
	`{rtt: 8ms, loss: 1%},"a,b"`:   {"{rtt: 8ms, loss: 1%}", `"a,b"`},
}

func TestListsAndRangesGiveTheirValues(t *testing.T) {
	for list, want := range goodLists {
		axes, err := ParseAxes([]string{"key=" + list})
		if err != nil {
			t.Errorf("%s: %v", list, err)
		} else if !slices.Equal(axes[0].Values, want) {
			t.Errorf("%s: got %q, want %q", list, axes[0].Values, want)
		}
	}
}

func TestBadAxesNameTheRemedy(t *testing.T) {
	for flags, want := range map[string]string{
		"a":                            "KEY=A,B,C",
		"=1":                           "KEY=A,B,C",
		"a=1,,2":                       "empty",
		"a=0,5,1,5":                    "write a half as 0.5",
		"a=1s,1000ms":                  "listed twice",
		"a=1%..5%":                     "1%..5%/STEP",
		"a=0.5..2":                     "needs a step",
		"a=1..x/1":                     "cannot read the range",
		"a=1...5":                      "needs a step",
		"a=4..1/1":                     "backwards",
		"a=1..4/0":                     "above 0",
		"a=1ms..5%/1":                  "mixes ms and %",
		"a=5..2s/100ms":                "two units",
		"a={x: 1,2":                    "no partner",
		"Seed=1,2":                     "--seeds",
		"c.min_buffer=1 c.minBuffer=2": "varied twice",
		"a=0..999999999999/0.000001":   "100,000 runs",
		"a=1..400 b=1..400":            "100,000 runs",
	} {
		list := []string{flags}
		if strings.Count(flags, "=") > 1 {
			list = strings.Fields(flags)
		}
		if _, err := ParseAxes(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want it to say %q", flags, err, want)
		}
	}
}

func TestNamesThatDifferInCaseAreDifferentKeys(t *testing.T) {
	if _, err := ParseAxes([]string{"groups.EU.bots=1,2", "groups.eu.bots=1,2"}); err != nil {
		t.Error(err)
	}
}

func TestSettingsKeepTheirTypesInJSON(t *testing.T) {
	settings := finding.Settings{"a": "0.5", "b": "5%", "c": "true", "d": ".5", "e": "null"}
	data, err := json.Marshal(settings)
	if want := `{"a":0.5,"b":"5%","c":true,"d":".5","e":"null"}`; err != nil || string(data) != want {
		t.Fatalf("got %s, %v; want %s", data, err, want)
	}
	var back finding.Settings
	if err := json.Unmarshal(data, &back); err != nil || !cmp.Equal(settings, back) {
		t.Errorf("read back %v, %v", back, err)
	}
}

func FuzzParseAxes(f *testing.F) {
	for list := range goodLists {
		f.Add("key=" + list)
	}
	f.Fuzz(func(t *testing.T, flag string) {
		axes, err := ParseAxes([]string{flag})
		if err != nil {
			return
		}
		values := axes[0].Values
		if len(values) == 0 || len(values) > maxRuns || slices.Contains(values, "") {
			t.Fatalf("%q gave %d values, or an empty one", flag, len(values))
		}
		extremes(values)
		if _, err := json.Marshal(values); err != nil {
			t.Fatal(err)
		}
	})
}
