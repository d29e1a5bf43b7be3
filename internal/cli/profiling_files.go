package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"strings"
)

// A recording is something that the Go runtime can write about this process.
type recording struct {
	flag, usage string
	// tool is the go tool that reads it.
	tool        string
	start, stop func(io.Writer) error
}

var recordings = []recording{
	{
		flag: "cpuprofile", usage: "write a CPU profile to `FILE`", tool: "pprof",
		start: pprof.StartCPUProfile,
		stop:  func(io.Writer) error { pprof.StopCPUProfile(); return nil },
	},
	{
		flag: "memprofile", usage: "write a profile of allocations to `FILE`", tool: "pprof",
		start: func(io.Writer) error { return nil },
		stop: func(w io.Writer) error {
			runtime.GC() // The profile is as of the last collection.
			return pprof.Lookup("allocs").WriteTo(w, 0)
		},
	},
	{
		flag: "trace", usage: "write an execution trace to `FILE`", tool: "trace",
		start: trace.Start,
		stop:  func(io.Writer) error { trace.Stop(); return nil },
	},
}

// A recordingFile takes a recording under a name of its own, so that an
// earlier file is only ever replaced by a whole one.
type recordingFile struct {
	recording
	// typed is the user's name for path.
	typed, path string
	file        *os.File
	// buffer also remembers a failed write, which the runtime does not report.
	buffer *bufio.Writer
	begun  bool
}

// open makes ready to record to the path that the user typed.
func (r recording) open(typed string, others []*recordingFile) (*recordingFile, error) {
	// Taking the flag for a switch must not cost the user the profile that follows it.
	isProfile := slices.Contains([]string{".yaml", ".yml", ".json", ".toml"}, strings.ToLower(filepath.Ext(typed)))
	if typed == "" || strings.HasPrefix(typed, "-") || isProfile {
		return nil, fmt.Errorf("the flag takes the name of a file to write, as in --%s out.%s", r.flag, r.tool)
	}
	path, err := filepath.Abs(typed)
	if err != nil {
		return nil, err
	}
	draft, mode := path, os.O_WRONLY
	if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() { // A device or a pipe is written in place.
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		draft, mode = path+".partial", mode|os.O_CREATE|os.O_TRUNC
	}
	if i := slices.IndexFunc(others, func(other *recordingFile) bool { return other.path == path }); i >= 0 {
		return nil, fmt.Errorf("--%s writes that file too: give each its own", others[i].flag)
	}
	file, err := os.OpenFile(draft, mode, 0o666)
	if err != nil {
		return nil, cannotWrite(err)
	}
	return &recordingFile{recording: r, typed: typed, path: path, file: file, buffer: bufio.NewWriter(file)}, nil
}

func (f *recordingFile) begin() error {
	err := f.start(f.buffer)
	f.begun = err == nil
	return err
}

func (f *recordingFile) save() error {
	err := cmp.Or(f.stop(f.buffer), f.buffer.Flush(), f.file.Close())
	if f.begun = false; err == nil && f.file.Name() != f.path {
		err = os.Rename(f.file.Name(), f.path)
	}
	if err != nil {
		f.discard()
		return cannotWrite(err)
	}
	return nil
}

// discard has nobody to tell of a failure, since it follows one.
func (f *recordingFile) discard() {
	if f.begun {
		_ = f.stop(io.Discard)
	}
	_ = f.file.Close()
	if f.file.Name() != f.path {
		_ = os.Remove(f.file.Name())
	}
}

// cannotWrite leaves out the path, which may be the draft's.
func cannotWrite(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write the file: %w", err)
}
