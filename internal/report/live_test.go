package report

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// play shows 20 s of a run, up to until, whose queue delay goes from 10 to 40 ms at 10 s.
func play(live *Live, duration, until time.Duration) {
	const step = 250 * time.Millisecond
	p := record.Progress{Duration: duration, Connected: 240, Predicts: true}
	for p.Elapsed < until {
		time.Sleep(step)
		p.QueueDelay.Count++
		p.QueueDelay.Sum += 10
		if p.Elapsed >= 10*time.Second {
			p.QueueDelay.Sum += 30
			p.Corrections += 30
			p.Dropped = 2
		}
		p.Elapsed += step
		p.BotSeconds += 60
		live.Update(p)
	}
}

var control = regexp.MustCompile(`\x1b\[(\d*)([AKJ])|(?s:.)`)

// display returns what a terminal would show after this output.
func display(output string) string {
	lines, row, column := [][]rune{nil}, 0, 0
	for _, token := range control.FindAllStringSubmatch(output, -1) {
		switch {
		case token[2] == "A":
			n, _ := strconv.Atoi(token[1])
			row -= max(n, 1)
		case token[2] == "J":
			lines = lines[:row+1]
			fallthrough
		case token[2] == "K":
			lines[row] = lines[row][:column]
		case token[0] == "\r":
			column = 0
		case token[0] == "\n":
			if row, column = row+1, 0; row == len(lines) {
				lines = append(lines, nil)
			}
		default:
			lines[row] = append(lines[row], make([]rune, max(column+1-len(lines[row]), 0))...)
			lines[row][column] = []rune(token[0])[0]
			column++
		}
	}
	var texts []string
	for _, line := range lines {
		texts = append(texts, string(line))
	}
	return strings.Join(texts, "\n")
}

func TestAPipeGetsAPlainLineEveryFewSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		live := NewLive(&out, nil)
		play(live, 20*time.Second, 17*time.Second)
		live.Close()
		want := `5s of 20s, 240 connected, queue delay 10 ms, corrections 0/s
10s of 20s, 240 connected, queue delay 10 ms, corrections 0/s
15s of 20s, 240 connected, 2 dropped, queue delay 40 ms, corrections 0.5/s
`
		if out.String() != want {
			t.Errorf("got\n%swant\n%s", &out, want)
		}
	})
}

func TestATerminalGetsABarAndSparklinesInPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		live := NewLive(&out, &Terminal{Width: func() int { return 80 }})
		play(live, 20*time.Second, 15*time.Second)
		block := `  running      ██████████████████████████████░░░░░░░░░░  15s of 20s
  bots         240 connected, 2 dropped
  queue delay  ▃▃▃▃▃▃▃▃▃▃▃▃▃▃▃▃▃▃▃▃██████████            40 ms
  corrections  ▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁██████████            0.5/s
`
		want := func(screen string) {
			t.Helper()
			if got := display(out.String()); got != screen {
				t.Errorf("the terminal shows\n%s\nwant\n%s", got, screen)
			}
		}
		want(block)

		now := live.mark
		fmt.Fprint(live, "warning: ")
		live.Update(now)
		fmt.Fprintln(live, "careful")
		live.Update(now)
		want("warning: careful\n" + block)

		live.Close()
		live.Update(now)
		want("warning: careful\n")
	})
}

func TestProgressNeverWrapsOnANarrowTerminalOrInAnEndlessRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, columns := range []int{30, 80} {
			var out strings.Builder
			play(NewLive(&out, &Terminal{Width: func() int { return columns }}), 0, 90*time.Second)
			lines := strings.Split(display(out.String()), "\n")
			for _, line := range lines {
				if width(line) >= columns {
					t.Errorf("%q does not fit %d columns", line, columns)
				}
			}
			if len(lines) != 5 || !strings.Contains(lines[0], "1m30s") || strings.Contains(lines[2], "▃") {
				t.Errorf("the terminal shows %q", lines)
			}
		}
	})
}

func TestARuleShowsWhileItIsBroken(t *testing.T) {
	reading := func(value float64) *result.Result {
		return &result.Result{Thresholds: []result.Threshold{
			{Rule: "rtt.p99 < 80ms", Value: &value, Limit: 80, Unit: "ms", Pass: value < 80},
			{Rule: "kills.count > 9", Value: new(1.0), Limit: 9, Pending: true},
			{Rule: "rtt{phase=late}.p99 < 80ms"},
		}}
	}
	var screen, pipe strings.Builder
	onScreen, inPipe := NewLive(&screen, &Terminal{Width: func() int { return 80 }}), NewLive(&pipe, nil)
	for _, value := range []float64{70, 90, 70, 90} {
		inPipe.ShowRules(reading(value))
		onScreen.ShowRules(reading(value))
		onScreen.Update(record.Progress{Duration: time.Minute})
		shown := display(screen.String())
		if broken := value > 80; strings.Contains(shown, "✗ rtt.p99 < 80ms (it is 90 ms)") != broken || strings.Count(shown, "✗") > 1 {
			t.Errorf("at %v ms, the terminal shows:\n%s", value, shown)
		}
	}
	if want := "broken after 0s: rtt.p99 < 80ms (it is 90 ms)\n"; pipe.String() != want {
		t.Errorf("the pipe got %q, want %q", &pipe, want)
	}
}
