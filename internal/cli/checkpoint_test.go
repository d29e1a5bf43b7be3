package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
)

// inBackground runs a command on a bubble's clock. Its exit code comes on the channel.
func inBackground(t *testing.T, stderr *strings.Builder, line, out string) <-chan int {
	t.Helper()
	code := make(chan int, 1)
	go func() {
		code <- Run(t.Context(), append(strings.Fields(line), "--out", out), Streams{Err: stderr}, drivers.Shipped())
	}()
	return code
}

const smallRealRun = "run --clock real --transport direct --bots 1 --behaviour idle --no-thresholds "

func TestACheckpointIsNeverOverTenSecondsOld(t *testing.T) {
	for _, flags := range []string{"--duration 24s", "--duration 24s --shard 0/2", "--duration 12s --seeds 2"} {
		synctest.Test(t, func(t *testing.T) {
			out := t.TempDir()
			code := inBackground(t, new(strings.Builder), smallRealRun+flags, out)
			for now := time.Duration(0); now < 24*time.Second; now += 3 * time.Second {
				synctest.Wait()
				saved, err := resultfile.ReadAll(out)
				if err != nil {
					t.Fatalf("%s, after %v: %v", flags, now, err)
				}
				r := saved[0]
				played := time.Duration(r.BotMicroseconds) * time.Microsecond
				if !r.Partial || r.Verdict != result.Invalid || now-played > 10*time.Second || r.Run.Command == "" {
					t.Errorf("%s, after %v: the checkpoint is %s, with %v of play by %q", flags, now, r.Verdict, played, r.Run.Command)
				}
				time.Sleep(3 * time.Second)
			}
			exit := <-code
			if saved, err := resultfile.ReadAll(out); exit != exitPass || err != nil || saved[0].Partial || saved[0].Run.Interim {
				t.Errorf("%s: it exited with %d, and the result has not replaced the checkpoint: %v", flags, exit, err)
			}
		})
	}
}

func TestARunOutlastsCheckpointsThatCannotBeSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stderr strings.Builder
		out := t.TempDir()
		path := filepath.Join(out, result.FileName)
		code := inBackground(t, &stderr, smallRealRun+"--duration 12s", out)
		synctest.Wait()
		for _, err := range []error{os.Remove(path), os.Mkdir(path, 0o777)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(10 * time.Second)
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		if exit := <-code; exit != exitPass || strings.Count(stderr.String(), "a checkpoint could not be saved") != 1 {
			t.Errorf("it exited with %d, and said:\n%s", exit, &stderr)
		}
	})
}

func TestARunThatGivesNoResultLeavesNoCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := t.TempDir()
		abandoned := filepath.Join(out, ".result.json.ABCDEFGHIJKLMNOPQRSTUVWXYZ.tmp")
		if err := os.WriteFile(abandoned, []byte("{"), 0o666); err != nil {
			t.Fatal(err)
		}
		exit := <-inBackground(t, new(strings.Builder), smallRealRun+"--set watch.pid=2000000000", out)
		if left, err := os.ReadDir(out); exit != exitBadInput || len(left) > 0 {
			t.Errorf("it exited with %d, and left %v: %v", exit, left, err)
		}
	})
}

func TestSearchesKeepTheirFinishedRuns(t *testing.T) {
	const flags = " --clock real --transport direct --bots 1 --behaviour idle --duration 2s --no-thresholds --threshold rtt.p99<60ms"
	for command, want := range map[string]string{
		"tune --vary client.min_buffer=1,2 --seeds 2": `"min_buffer`,
		"hunt --within rtt=20ms..400ms --runs 12":     `"broken": [`,
		"capacity --max-bots 4":                       `"max_bots": 1`,
	} {
		synctest.Test(t, func(t *testing.T) {
			out, name := t.TempDir(), strings.Fields(command)[0]
			code := inBackground(t, new(strings.Builder), command+flags, out)
			found := false
			for ; len(code) == 0; time.Sleep(time.Second) {
				synctest.Wait()
				text, _ := os.ReadFile(filepath.Join(out, name+".json")) // There is none until a run has finished.
				top := strings.ReplaceAll(string(text), "client.", "")
				if strings.Contains(top, "\n  \"partial\": true") {
					found = found || strings.Contains(top, want)
					if strings.Contains(top, "\n  \"verdict\": \"pass\"") {
						t.Errorf("a checkpoint of %s is a pass", name)
					}
				}
			}
			if !found {
				t.Errorf("no checkpoint of %s had %s", name, want)
			}
		})
	}
}

func TestAFolderTakesOneRunAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := filepath.Join(t.TempDir(), "new")
		first := inBackground(t, new(strings.Builder), smallRealRun+"--duration 12s", out)
		synctest.Wait()
		for line, want := range map[string]int{
			smallRealRun + "--duration 1s": exitBadInput,
			"report missing.json":          exitBadInput,
			"tune --bots 1 --duration 1s --no-thresholds --vary client.min_buffer=1,2 --seeds 1": exitPass, // It has other files.
		} {
			var stderr strings.Builder
			exit := <-inBackground(t, &stderr, line, out)
			if exit != want || strings.Contains(stderr.String(), "another loadbot") != (want != exitPass) {
				t.Errorf("%s exited with %d, and said:\n%s", line, exit, &stderr)
			}
		}
		if _, err := os.Stat(filepath.Join(out, "previous")); err == nil {
			t.Error("the checkpoint of the first run was moved")
		}
		<-first
		if exit := <-inBackground(t, new(strings.Builder), smallRealRun+"--duration 1s", out); exit != exitPass {
			t.Errorf("a run after the first exited with %d", exit)
		}
	})
}
