package exec

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// markBytes is how much of a log is kept to tell whether it has been written afresh.
const markBytes = 256

// setLog checks the option that names the program's log.
func (p *program) setLog(key, name string) error {
	if err := checkPlaceholders(placeholdersIn(name), p.placeholders); err != nil {
		return fmt.Errorf("options.%s: %w", key, err)
	}
	if name != "" {
		p.logKey, p.log = key, p.resolve(name)
	}
	return nil
}

// sharesLog reports whether the program has a log whose name has none of these placeholders to tell its processes apart.
func (p *program) sharesLog(own ...string) bool {
	return p.log != "" && !slices.ContainsFunc(placeholdersIn(p.log), func(name string) bool { return name == home || slices.Contains(own, name) })
}

// checkLogs refuses a log that two processes would read, and so count twice.
func (g *game) checkLogs() error {
	readers := map[string]int{}
	if g.server != nil && g.server.sharesLog(serverNumber, port, address) {
		if g.options.BotsPerServer > 0 {
			return fmt.Errorf("options.server_log: several servers would share %s: give each its own, as in logs/server{server_number}.log", units.Quote(g.options.ServerLog))
		}
		readers[g.server.log]++
	}
	for _, gr := range g.groups {
		if !gr.client.sharesLog(botNumber, seed) || gr.first == gr.end {
			continue
		}
		readers[gr.client.log]++
		if readers[gr.client.log] > 1 || gr.blockOf(gr.end-1, gr.first, g.options.BotsPerServer) != gr.first {
			return fmt.Errorf("options.log: several clients would share %s: give each its own, as in logs/client{bot}.log", units.Quote(gr.options.Log))
		}
	}
	return nil
}

// A logFile follows what a process adds to a file. What an earlier run left
// there is skipped, and a file that is emptied or replaced is read from its start.
type logFile struct {
	path string
	to   io.Writer
	// seen is the file as it last was, or nil, and mark is its last bytes before offset.
	seen   os.FileInfo
	offset int64
	mark   []byte
	// skipped is how much an earlier run had left.
	skipped int64
	// written says that it has changed in this run.
	written bool
}

// prepare makes the file's folder, which a fresh checkout lacks, and passes over
// what the file holds before the process starts.
func (l *logFile) prepare() {
	_ = os.MkdirAll(filepath.Dir(l.path), 0o750) // a note tells of a log that was never written
	l.visit(func(_ *os.File, info os.FileInfo) { l.offset, l.skipped = info.Size(), info.Size() })
}

// poll passes on what has been written since.
func (l *logFile) poll() {
	l.visit(func(file *os.File, info os.FileInfo) {
		// A file that has changed and is no longer than it was left has been written again, perhaps alike.
		if l.seen == nil || !os.SameFile(l.seen, info) || info.Size() <= l.skipped || !bytes.Equal(l.mark, markOf(file, l.offset)) {
			l.offset, l.skipped = 0, 0
		}
		n, _ := io.Copy(l.to, io.NewSectionReader(file, l.offset, info.Size()-l.offset)) // the next poll goes on from there
		l.offset, l.written = l.offset+n, true
	})
}

// visit opens the file if it has changed. It is not held open, which on Windows would keep its writer from renaming it.
func (l *logFile) visit(read func(*os.File, os.FileInfo)) {
	info, err := os.Stat(l.path)
	if err != nil || !info.Mode().IsRegular() || l.seen != nil && os.SameFile(l.seen, info) && l.seen.Size() == info.Size() && l.seen.ModTime().Equal(info.ModTime()) {
		return
	}
	file, err := os.Open(l.path)
	if err != nil {
		return
	}
	defer file.Close()
	read(file, info)
	l.seen, l.mark = info, markOf(file, l.offset)
}

func markOf(file *os.File, offset int64) []byte {
	mark := make([]byte, min(offset, markBytes))
	n, _ := file.ReadAt(mark, offset-int64(len(mark))) // a file that is now shorter gives another mark
	return mark[:n]
}
