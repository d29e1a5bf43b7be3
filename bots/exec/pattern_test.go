package exec

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestPatternsMakeSamplesOfLines(t *testing.T) {
	rewound := []patternOptions{{Match: `rewound(?: by (?P<value>\S+))?(?: for (?P<cause>\w+))?`, Metric: "corrections"}}
	for _, c := range []struct {
		patterns     []patternOptions
		output, want string
	}{
		{presets["quake3"], "^3Prediction miss: 10.0\r\nprediction error\n", "corrections 1, distance 0.254"},
		{presets["unreal"], "*** Client: Error for A is B at Time=3.210 is 12.500 LocDiff(X=1)\n*** Server: Error for A at Time=3.210 is 12.500", "corrections 1, distance 0.125"},
		{presets["unreal"], "*** Client: Error for A at Time=3.210 is 0.500 LocDiff(X=1)\n*** Client: Error for A at Time=3.210 is 0.000 LocDiff(X=1)", "corrections 1, distance 0.005"},
		{rewound, "rewound\nrewound by 3 for lag\n", "corrections 1, corrections 3 lag"},
		{rewound, "\x1b[1;31mrewound\x1b[0m by \x1b[1m2\x1b[0m", "corrections 2"},
		{[]patternOptions{{Match: "^miss$", Metric: "corrections"}}, "\xff\xfem\x00i\x00s\x00s\x00\r\x00\n\x00", "corrections 1"},
		{[]patternOptions{{Match: `ping(?: (?P<value>\d+))?`, Metric: "rtt"}}, "ping 30\nping lost", "rtt 30, rejected 1 bad_value"},
		{rewound, "rewound " + roundTrip, "corrections 1, rtt 12.5"},
		{rewound, "rewound by 0.5\nrewound by -1\nrewound by NaN\nrewound by 7,4", strings.TrimSuffix(strings.Repeat("rejected 1 bad_value, ", 4), ", ")},
	} {
		if got := newBench(t, 1, c.patterns...).print(c.output).tapes[0].String(); got != c.want {
			t.Errorf("%q gives %q, want %q", c.output, got, c.want)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`miss: (?P<value>\S+) (?P<cause>.*)`, 0.5, "miss: 4 \x1b[2Jlag\nmiss: 1e999 x\nmiss: Inf y")
	f.Add(`(?P<bot>\d+)|(?P<peer>\S+:\d+)(?P<value>)`, 0.0, "1\n99\n[::1]:5")
	f.Add(presets["unreal"][1].Match, 1e300, "*** Client: Error for A at Time=1 is 1.2.3")
	f.Fuzz(func(t *testing.T, match string, scale float64, output string) {
		for _, metric := range []string{"corrections", "rtt"} {
			newBench(t, 2, patternOptions{Match: match, Metric: metric, Scale: scale}).print(output).checkAccepted(t)
		}
	})
}

func TestALogIsFollowedFromWhereThisRunBegins(t *testing.T) {
	const stale = "an earlier run\n"
	write := func(text string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(text), 0o600) }
	}
	replace := func(text string) func(string) error {
		return func(path string) error {
			if err := os.Rename(path, path+".bak"); err != nil {
				return err
			}
			return write(text)(path)
		}
	}
	for want, change := range map[string]func(path string) error{
		"":                             func(string) error { return nil },
		"added\n":                      write(stale + "added\n"),
		stale:                          write(stale),
		"short\n":                      write("short\n"),
		"emptied, and now longer\n":    write("emptied, and now longer\n"),
		"as long as it\n.":             write("as long as it\n."),
		stale + "in a file made new\n": replace(stale + "in a file made new\n"),
	} {
		var got strings.Builder
		log := logFile{path: filepath.Join(t.TempDir(), "client.log"), to: &got}
		if err := write(stale)(log.path); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(log.path, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
		log.prepare()
		if err := change(log.path); err != nil {
			t.Fatal(err)
		}
		log.poll()
		log.poll()
		if got.String() != want {
			t.Errorf("read %q, want %q", got.String(), want)
		}
	}
}

func TestALogsFolderIsMade(t *testing.T) {
	log := logFile{path: filepath.Join(t.TempDir(), "logs", "bots", "client.log")}
	log.prepare()
	if err := os.WriteFile(log.path, nil, 0o600); err != nil {
		t.Error(err)
	}
}
