//go:build unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

const shortHunt = "steady --bots 2 --duration 3s --set warmup=0 --network lan --set client.redundancy=5 --no-thresholds --threshold inputs_lost.count==0 " +
	"--runs 30 --within outage=0..200ms"

// It holds only the keys that scripts are promised.
type huntDocument struct {
	Format, Runs int
	Verdict      string
	Partial      bool
	Limits       map[string]struct{ Holds, Breaks *string }
	Found        *struct {
		Settings map[string]string
		Broken   []string
	}
}

func TestHuntSavesAProfileThatFails(t *testing.T) {
	t.Parallel()
	var h huntDocument
	p := start(t, "hunt", shortHunt, "--json --out o").wait(exitFail)
	p.says("hunting within outage=0s..200ms")
	p.decode(&h)
	if h.Format != 1 || h.Verdict != "fail" || h.Limits["outage"].Holds == nil || len(h.Found.Settings) != 1 ||
		h.Found.Broken[0] != "inputs_lost.count==0" || p.fileText("o/hunt.json") != p.stdout.String() ||
		!strings.Contains(p.fileText("o/hunt.md"), "outage "+h.Found.Settings["outage"]) {
		t.Errorf("got %+v", h)
	}
	found := filepath.Join(p.cmd.Dir, "o", "found.yaml")
	start(t, "run", found).wait(exitFail)
	if story := start(t, "explain --bot 0", found).wait(0).stdout.String(); !strings.Contains(story, "(outage)") {
		t.Errorf("the story has no outage:\n%s", story)
	}
}

func TestHuntSaysWhatItCouldNotFind(t *testing.T) {
	t.Parallel()
	const hunt = "hunt steady --bots 1 --duration 1s --set warmup=0 --no-thresholds --runs 4 "
	for _, c := range []struct {
		flags, want string
		code        int
	}{
		{"--threshold rtt.max<9s --within loss=0..1%", "may still lie between", 0},
		{"--threshold rtt.max<9s", "or narrow --within", exitInvalid},
		{"--threshold rtt.max<1us", "fails as it is", exitFail},
		{"", "nothing to break", exitBadInput},
	} {
		if p := start(t, hunt+c.flags).wait(c.code); !strings.Contains(strings.Join(strings.Fields(p.stdout.String()+p.stderr.String()), " "), c.want) {
			t.Errorf("%s: want it to say %q", c.flags, c.want)
		}
	}
}
