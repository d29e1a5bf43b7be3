//go:build unix

package e2e

import (
	"encoding/json"
	"path/filepath"
	"testing"
)

// Whatever the machine does to the run, the story must be the result's.
func TestTheStoryOfARunAgainstAServerHasItsCorrections(t *testing.T) {
	t.Parallel()
	s := serve(t)
	bots := s.play("--bots 12 --behaviour masher --set client.redundancy=1 --out out --metrics :0", lossy)
	bots.reaches("corrections_total", 40)
	s.stop()
	out := filepath.Join(bots.wait(exitFail, exitInvalid).cmd.Dir, "out")

	var run struct {
		WorstBots []struct{ Bot, Corrections int } `json:"worst_bots"`
	}
	var story struct {
		Bot            int
		Twin, Recorded bool
		Corrections    []struct{ Cause string }
		Totals         map[string]int
	}
	if err := json.Unmarshal([]byte(bots.stdout.String()), &run); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(start(t, "explain --json", out).wait(0).stdout.String()), &story); err != nil {
		t.Fatal(err)
	}
	worst := run.WorstBots[0]
	if story.Bot != worst.Bot || story.Twin || !story.Recorded || len(story.Corrections) != worst.Corrections || story.Totals["corrections"] != worst.Corrections {
		t.Errorf("the worst bot is %+v, and the story is %+v", worst, story)
	}
	start(t, "explain", out).wait(0).says("the run as it happened")
	start(t, "explain --set client.pacer=adaptive", out).wait(2).says("cannot be replayed")
}
