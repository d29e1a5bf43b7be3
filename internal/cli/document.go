package cli

import (
	"errors"
	"io"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
)

// presentDocument saves and prints what tune, compare, capacity or hunt found, even
// if an error cut the work short. That error then decides the exit code.
func (a *app) presentDocument(d *report.Document, cutShort error) error {
	err := a.save(d.Files()...)
	saved := a.out != "" && err == nil
	if a.json {
		err = errors.Join(err, a.printJSON(d.Data))
	} else {
		_, _ = io.WriteString(a.stdout, d.Text(a.stdout.theme())) // the stream remembers a failure
	}
	if saved {
		a.notef("\nThe reports are in %s", shell.Word(a.out))
	}
	if err = errors.Join(cutShort, err); err != nil {
		return err
	}
	return verdictExit(d.Verdict)
}

// verdictExit ends a command with the exit code of a verdict.
func verdictExit(v result.Verdict) error {
	return exitCode(map[result.Verdict]int{result.Fail: exitFail, result.Invalid: exitInvalid}[v])
}
