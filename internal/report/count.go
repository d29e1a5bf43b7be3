package report

import (
	"fmt"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/loadbot-project/loadbot/internal/result"
)

const (
	redrawEvery = 100 * time.Millisecond
	// guessAfter is how long work must go on before its pace means anything.
	guessAfter = time.Second
)

// Counter returns a function that shows how many of some things are done, and
// the time left at the pace so far. Call it after each one.
func (l *Live) Counter(things string) func(done, total int) {
	began := time.Now()
	var drawn time.Time
	return func(done, total int) {
		l.mu.Lock()
		defer l.mu.Unlock()
		text := fmt.Sprintf("%s of %s %s", whole(done), whole(total), things)
		if spent := time.Since(began); spent >= guessAfter && 0 < done && done < total {
			left := time.Duration(float64(spent) / float64(done) * float64(total-done))
			text += fmt.Sprintf(", %s left", result.Seconds(max(left.Round(time.Second), time.Second)))
		}
		switch {
		case l.closed || l.midLine:
		case l.terminal != nil && time.Since(drawn) >= redrawEvery:
			bar := l.terminal.Theme.bar(float64(done)/float64(total), chartColumns)
			l.replace([]string{ansi.Truncate(indent+bar+"  "+text, l.terminal.Width()-1, "")})
			drawn = time.Now()
		case l.terminal == nil && time.Since(l.printed) >= plainEvery:
			fmt.Fprintln(l.out, text)
			l.printed = time.Now()
		}
	}
}
