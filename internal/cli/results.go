package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/charmbracelet/lipgloss"
	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
)

// retireOut comes before all that may fail, so that an error leaves no earlier verdict in --out.
func (a *app) retireOut(*cobra.Command, []string) error {
	if err := a.lockOut(); err != nil {
		return err
	}
	if a.cmd.Name() == "run" {
		return a.inOut(report.Retire, report.NumberedNames(a.out)...)
	}
	return a.inOut(report.Retire)
}

// prepareOut makes sure, before any work, that --out can take the command's files, and any others.
func (a *app) prepareOut(others ...string) error {
	if err := a.inOut(report.Prepare, others...); err != nil || !a.ownsOut {
		return err
	}
	return a.lockOut() // There may have been no folder to lock before.
}

// lockOut keeps other processes from the command's files in --out, until it ends.
func (a *app) lockOut() error {
	a.ownsOut = true
	return a.inOut(a.outLock.Take)
}

func (a *app) inOut(do func(dir string, names ...string) error, others ...string) error {
	if a.out == "" {
		return nil
	}
	if err := do(a.out, append(report.Names(a.cmd.Name()), others...)...); err != nil {
		return badInput(fmt.Errorf("--out: %w: name another folder", err))
	}
	return nil
}

// save writes files to the folder of --out, if there is one.
func (a *app) save(files ...report.File) error {
	if a.out == "" {
		return nil
	}
	return a.uninterrupted(func() error { return report.Save(a.out, files...) })
}

// present saves and prints a result, and ends the command as its verdict says.
func (a *app) present(r *result.Result) error { return a.presentFiles(r, a.files(r), "") }

// files lists those of a result that goes to --out.
func (a *app) files(r *result.Result) []report.File {
	return report.Files(r, shell.Absolute(filepath.Join(a.out, result.FileName)))
}

// presentFiles is present for a choice of files, and for a result that may be
// saved at path already. It prints the result even if saving fails.
func (a *app) presentFiles(r *result.Result, files []report.File, path string) error {
	saveErr := a.save(files...)
	if a.out != "" && saveErr == nil {
		path = filepath.Join(a.out, result.FileName)
		a.notef("Saved the result and its reports in %s\n", shell.Word(a.out))
	}
	return cmp.Or(saveErr, a.printResult(r, path), verdictExit(r.Verdict))
}

// presentDocument saves and prints what tune, compare, capacity or hunt found, even
// if an error cut the work short. That error then decides the exit code.
func (a *app) presentDocument(d *report.Document, cutShort error) error {
	saveErr := a.save(d.Files()...)
	printErr := a.print(d.Data, d.Text(a.stdout.theme()))
	if a.out != "" && saveErr == nil {
		a.notef("\nThe reports are in %s", shell.Word(a.out))
	}
	return cmp.Or(errors.Join(cutShort, saveErr, printErr), verdictExit(d.Verdict))
}

// verdictExit ends a command with the exit code of a verdict.
func verdictExit(v result.Verdict) error {
	return exitCode(map[result.Verdict]int{result.Fail: exitFail, result.Invalid: exitInvalid}[v])
}

func (a *app) printResult(r *result.Result, path string) error {
	switch {
	case a.json && r.Shard != nil:
		return r.WriteLine(a.stdout, a.packed)
	case a.json:
		return r.WriteIndented(a.stdout)
	}
	options := report.Options{Theme: a.stdout.theme(), Verbose: a.verbose}
	if path != "" {
		options.SavedAs = shell.Path(path)
	}
	_, err := io.WriteString(a.stdout, report.Summary(r, options))
	return err
}

func (s *stream) theme() report.Theme {
	if !s.decorated {
		return report.Theme{}
	}
	renderer := s.renderer()
	return report.Theme{Paint: func(text string, style report.Style) string {
		return renderer.NewStyle().Bold(style.Bold).Faint(style.Faint).Reverse(style.Reverse).Foreground(lipgloss.Color(style.Colour)).Render(text)
	}}
}
