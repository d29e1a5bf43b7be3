//go:build unix

package child

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// A family is a shell, its background job and, where there is setsid, a daemon.
// All hold a pipe open, so its end shows that all are gone, whoever was to reap them.
const family = "sleep 60 & setsid sh -c 'sleep 60 & echo ready' 2>/dev/null || echo ready; "

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "parent" {
		cmd := exec.Command("/bin/sh", "-c", family+"wait")
		cmd.Stdout = os.Stdout
		if p, err := Start(cmd); err == nil {
			<-p.Done()
		}
		return
	}
	m.Run()
}

// watch gives cmd a pipe for its output, starts it, and waits until it is
// ready. The function that it returns waits for the pipe's last holder to end.
func watch(t *testing.T, cmd *exec.Cmd, start func() error) (awaitAll func()) {
	t.Helper()
	output, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { output.Close() })
	cmd.Stdout = input
	if err := errors.Join(start(), input.Close(), output.SetDeadline(time.Now().Add(30*time.Second))); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return func() {
		if _, err := io.Copy(io.Discard, output); err != nil {
			t.Errorf("a process is left: %v", err)
		}
	}
}

func TestNothingIsLeft(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		end    func(*Process)
		want   string
	}{
		"it exits":           {family + "exit 7", func(*Process) {}, "exit status 7"},
		"it heeds SIGTERM":   {"trap 'exit 5' TERM; " + family + "wait", func(p *Process) { p.Stop(time.Minute) }, "exit status 5"},
		"it ignores SIGTERM": {"trap '' TERM; " + family + "wait", func(p *Process) { p.Stop(time.Millisecond) }, "signal: killed"},
		"it is frozen":       {family + "kill -s STOP $$; wait", (*Process).Kill, "signal: killed"},
	} {
		t.Run(name, func(t *testing.T) {
			var p *Process
			cmd := exec.Command("/bin/sh", "-c", c.script)
			awaitAll := watch(t, cmd, func() (err error) {
				p, err = Start(cmd)
				return err
			})
			c.end(p)
			awaitAll()
			if err := p.Err(); err == nil || err.Error() != c.want {
				t.Errorf("it ended with %v, want %s", err, c.want)
			}
		})
	}
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	parent := exec.Command(os.Args[0], "parent")
	awaitAll := watch(t, parent, parent.Start)
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	awaitAll()
}

func TestEnvKeepsSecrets(t *testing.T) {
	t.Setenv("SECRET", "1")
	t.Setenv("WANTED", "2")
	env := Env("WANTED", "UNSET")
	if slices.Contains(env, "SECRET=1") || !slices.Contains(env, "WANTED=2") || !slices.Contains(env, "PATH="+os.Getenv("PATH")) {
		t.Errorf("got %q", env)
	}
	p, err := Start(exec.Command("/bin/sh", "-c", `test -z "$SECRET"`))
	if err != nil || p.Err() != nil {
		t.Errorf("a command with no Env saw the secret, or did not start: %v", err)
	}
}

func TestEnvHasWhereWindowsProgramsKeepTheirSettings(t *testing.T) {
	t.Setenv("APPDATA", `C:\Roaming`)
	if env := Env(); !slices.Contains(env, `APPDATA=C:\Roaming`) {
		t.Errorf("got %q", env)
	}
}

func TestTailKeepsTheEndAsPlainText(t *testing.T) {
	var tail Tail
	for _, size := range []int{1, 100, 100_000} {
		_, _ = io.WriteString(&tail, strings.Repeat("old\n", size))
		if len(tail.text) > 2*tailBytes {
			t.Fatalf("it holds %d bytes", len(tail.text))
		}
	}
	_, _ = io.WriteString(&tail, strings.Repeat("é", 500)+strings.Repeat("x", 3*tailBytes)+"\n\n\x1b[2Jlast\tword\r\n")
	want := []string{"old", strings.Repeat("é", lineRunesMax) + "…", `\x1b[2Jlast word`}
	if got := tail.Lines(3); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLinesAreCutWhereverWritesEnd(t *testing.T) {
	const output = "one\r\n\nt\x00w\x00o\rmuch too long\nend"
	for size := 1; size <= len(output); size++ {
		var got []string
		w := LineWriter{BytesMax: 4, Take: func(line []byte) { got = append(got, string(line)) }}
		for piece := range slices.Chunk([]byte(output), size) {
			_, _ = w.Write(piece)
		}
		w.Flush()
		if want := []string{"one", "two", "much", "end"}; !slices.Equal(got, want) {
			t.Errorf("in writes of %d bytes: got %q, want %q", size, got, want)
		}
	}
}
