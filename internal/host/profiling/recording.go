package profiling

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/atomicfile"
)

// A Recording is something that the Go runtime can write about this process.
type Recording struct {
	// Flag asks for it, and Tool is the go tool that reads it.
	Flag, Tool, Description string
	start, stop             func(io.Writer) error
}

// Recordings lists them all.
var Recordings = []Recording{
	{
		Flag: "cpuprofile", Tool: "pprof", Description: "a CPU profile",
		start: pprof.StartCPUProfile,
		stop:  func(io.Writer) error { pprof.StopCPUProfile(); return nil },
	},
	{
		Flag: "memprofile", Tool: "pprof", Description: "a profile of allocations",
		start: func(io.Writer) error { return nil },
		stop: func(w io.Writer) error {
			runtime.GC() // The profile is as of the last collection.
			return pprof.Lookup("allocs").WriteTo(w, 0)
		},
	},
	{
		Flag: "trace", Tool: "trace", Description: "an execution trace",
		start: trace.Start,
		stop:  func(io.Writer) error { trace.Stop(); return nil },
	},
}

// A File is a Recording that is under way.
type File struct {
	Recording
	// Name is the file's, as the user typed it.
	Name string
	out  *atomicfile.File
}

// Record starts a recording, which Save ends.
func (s *Session) Record(r Recording, name string) error {
	path, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	out, err := atomicfile.Follow(path)
	if err != nil {
		return fmt.Errorf("cannot write the file: %w", err)
	}
	if i := slices.IndexFunc(s.Files, func(f File) bool { return f.out.Path() == out.Path() }); i >= 0 {
		out.Discard()
		return fmt.Errorf("--%s writes that file too: give each its own", s.Files[i].Flag)
	}
	if err := r.start(out); err != nil {
		out.Discard()
		return err
	}
	s.Files = append(s.Files, File{r, name, out})
	return nil
}

// Save ends the recording, and replaces any earlier file of its name.
func (f File) Save() error {
	err := cmp.Or(f.stop(f.out), f.out.Close())
	if err == nil {
		err = f.out.Commit()
	}
	if err != nil {
		return fmt.Errorf("cannot write the file: %w", atomicfile.WithoutPath(err))
	}
	return nil
}
