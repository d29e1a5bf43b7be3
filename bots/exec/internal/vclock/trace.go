//go:build linux

package vclock

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/trace"
)

// startTrace has the library note what the program does, and taps its output.
func (p *Program) startTrace(cmd *exec.Cmd) {
	s, to := p.memory.shared, p.config.Trace
	s.tracing = 1
	if began, ended := to.Earlier(); !began.IsZero() {
		s.earlierBegan, s.earlierEnded = began.UnixNano(), ended.UnixNano()
	}
	for _, output := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		lines := &child.LineWriter{BytesMax: trace.LineMax, Take: func(line []byte) { to.Printed(s.now, line) }}
		if terminal, wanted := (*output).(*child.Terminal); wanted {
			output = &terminal.Writer // On a pipe, the program would not print as it does in other runs.
		}
		*output = io.MultiWriter(*output, lines)
	}
}

// takeEvents empties the library's notes, while no thread runs.
func (p *Program) takeEvents() {
	s, to := p.memory.shared, p.config.Trace
	if to == nil {
		return
	}
	for i := range min(s.eventsUsed.Swap(0), eventsMax) {
		switch e := &s.events[i]; e.kind {
		case sentEvent:
			to.Sent(e.at, int(e.size), e.hash, e.head[:min(e.size, headSize)])
		case chanceEvent:
			to.Used(e.at, unix.ByteSliceToString(e.head[:]))
		}
	}
}

// ownDevices remembers, by path, whether a file has its own copy of the GNU C++ library's std::random_device.
var ownDevices sync.Map

// traceLibraries notes the code of a process whose std::random_device the library cannot replace.
func (p *Program) traceLibraries(pid int32, since time.Duration) {
	if p.config.Trace == nil {
		return
	}
	for line := range strings.Lines(task{tid: pid}.read("maps")) {
		_, path, _ := strings.Cut(strings.TrimSpace(line), " /")
		name := filepath.Base(path)
		if path != "" && strings.Contains(line, " r-xp ") && !strings.HasPrefix(name, "libstdc++.so") && hasOwnDevice("/"+path) {
			p.config.Trace.Used(since, "code with its own std::random_device, which asks the processor, in "+name)
		}
	}
}

func hasOwnDevice(path string) bool {
	if has, known := ownDevices.Load(path); known {
		return has.(bool)
	}
	has := fileContains(path, "random_device::random_device(const std::string&)")
	ownDevices.Store(path, has)
	return has
}

// fileContains maps the file, as a game's may take gigabytes. One that cannot be read has nothing.
func fileContains(path, text string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	content, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return false
	}
	found := bytes.Contains(content, []byte(text))
	_ = unix.Munmap(content) // fails only for what is not mapped
	return found
}

func (p *Program) noteChance(what string) {
	if to := p.config.Trace; to != nil {
		to.Used(p.memory.now, what)
	}
}
