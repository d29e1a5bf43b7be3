package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

func newReportCommand(a *app) *cobra.Command {
	var unmerged bool
	cmd := &cobra.Command{
		Use:   "report RESULT...",
		Short: "Render a saved result, or merge shards",
		Long: `Report prints the summary of a saved result, and with --out writes all of its
reports again. Given the shards of a run, it merges them exactly and judges the
thresholds on the whole. It exits as the run would have.

RESULT is a result.json, a folder that --out wrote, a log that holds results, or
"-" for standard input. A log's other lines are ignored.`,
		Example: `  loadbot report results
  loadbot report shard-*/result.json --out merged
  kubectl logs -l job-name=loadbot --tail=-1 | loadbot report -`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`name a result.json or its folder, or "-" for standard input`)
			}
			return nil
		},
	}
	a.outFlag(cmd)
	cmd.Flags().BoolVar(&unmerged, "no-merge", false, "render one shard alone, with no verdict")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.reportOn(cmd.Context(), args, unmerged) }
	return cmd
}

// reportOn presents the results that args name, merged if they are shards.
func (a *app) reportOn(ctx context.Context, args []string, unmerged bool) error {
	readsFrom := func(dir string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			return a.out != "" && sameFile(result.PathOf(arg), filepath.Join(dir, result.FileName))
		})
	}
	overwritesInput := readsFrom(a.out)
	results, err := untilInterrupted(ctx, func() ([]*result.Result, error) { return a.readResults(args) })
	switch {
	case overwritesInput: // It may be the checkpoint of a run that holds the lock.
	case readsFrom(filepath.Join(a.out, report.Previous)), readsFrom(filepath.Join(a.out, report.PreviousPartial)):
		err = errors.Join(err, a.lockOut())
	default:
		err = errors.Join(err, a.retireOut(a.cmd, nil))
	}
	if err != nil {
		return badInput(err)
	}
	r, merging := results[0], len(results) > 1 || results[0].Shard != nil && !unmerged
	switch {
	case merging && unmerged:
		return badInput(fmt.Errorf("--no-merge renders one result, and there are %d", len(results)))
	case merging && overwritesInput:
		return badInput(fmt.Errorf("--out %s would replace a shard with the merged result: name another folder", shell.Word(a.out)))
	case merging:
		if r, err = result.Merge(results, rule.Judge); err != nil {
			return badInput(err)
		}
	}
	if err := a.prepareOut(); err != nil {
		return err
	}
	files, path := a.files(r), ""
	if overwritesInput {
		// It may hold keys that only a later version knows.
		files = slices.DeleteFunc(files, func(f report.File) bool { return f.Name == result.FileName })
	}
	if info, err := os.Stat(result.PathOf(args[0])); err == nil && info.Mode().IsRegular() && !merging {
		path = result.PathOf(args[0])
	}
	return a.presentFiles(r, files, path)
}

func (a *app) readResults(args []string) ([]*result.Result, error) {
	var all []*result.Result
	var faults []error
	for i, arg := range args {
		var results []*result.Result
		var err error
		switch file, isFile := a.stdin.(*os.File); {
		case arg != "-":
			results, err = resultfile.ReadAll(arg)
		case slices.Contains(args[:i], "-"):
			err = errors.New(`"-" is given twice, and standard input can be read once`)
		default:
			if isFile && term.IsTerminal(int(file.Fd())) {
				a.notef("Reading results from the terminal: end them with Ctrl-D.")
			}
			results, err = resultfile.Decode(a.stdin, "standard input")
		}
		all, faults = append(all, results...), append(faults, err)
	}
	return all, errors.Join(faults...)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
