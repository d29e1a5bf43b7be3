package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"

	"github.com/charmbracelet/lipgloss"
	"golang.org/x/term"

	"github.com/loadbot-project/loadbot/internal/report"
)

// A stream is standard output or standard error. It may be written to from
// several goroutines, and remembers a failure so that commands need not check.
type stream struct {
	// decorated allows colour and moving the cursor.
	decorated bool
	// terminal is nil for a file or a pipe.
	terminal *os.File

	mu      sync.Mutex
	to      io.Writer
	written bool
	err     error
}

func newStream(to io.Writer) *stream {
	if to == nil {
		to = io.Discard
	}
	s := &stream{to: to}
	if file, ok := to.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		s.terminal, s.decorated = file, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return s
}

// Write takes a closed pipe for success: a reader such as head has what it
// wants, and the verdict and the saved files still stand.
func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = true
	n, err := s.to.Write(p)
	if isClosedPipe(err) {
		return len(p), nil
	}
	if s.err == nil {
		s.err = err
	}
	return n, err
}

func isClosedPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // on Windows
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, io.ErrClosedPipe) ||
		runtime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
}

func (s *stream) used() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written
}

func (s *stream) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// width gives the terminal's columns, or 80 if this is not one.
func (s *stream) width() int {
	if s.terminal != nil {
		if columns, _, err := term.GetSize(int(s.terminal.Fd())); err == nil && columns > 0 {
			return columns
		}
	}
	return 80
}

// renderer makes styles that leave text plain unless the stream is decorated.
func (s *stream) renderer() *lipgloss.Renderer {
	if s.decorated {
		return lipgloss.NewRenderer(s.terminal)
	}
	return lipgloss.NewRenderer(io.Discard)
}

const (
	red    = lipgloss.Color("1")
	yellow = lipgloss.Color("3")
)

func (s *stream) label(text string, colour lipgloss.Color) string {
	return s.renderer().NewStyle().Bold(true).Foreground(colour).Render(text)
}

// printJSON writes the one document of --json.
func (a *app) printJSON(document any) error { return report.WriteJSON(a.stdout, document) }

// print writes the document with --json, and otherwise the text.
func (a *app) print(document any, text string) error {
	if a.json {
		return a.printJSON(document)
	}
	fmt.Fprint(a.stdout, text)
	return nil
}

// warnf writes a line that --quiet does not hide.
func (a *app) warnf(format string, args ...any) {
	fmt.Fprintf(a.stderr, "%s %s\n", a.stderr.label("warning:", yellow), fmt.Sprintf(format, args...))
}

// notes is standard error, unless --quiet was given.
func (a *app) notes() io.Writer {
	if a.quiet {
		return io.Discard
	}
	return a.stderr
}

func (a *app) notef(format string, args ...any) { fmt.Fprintf(a.notes(), format+"\n", args...) }

// tellScript prints a line even with --quiet, since a script may wait for it.
func (a *app) tellScript(line string) {
	to := a.stdout
	if a.json {
		to = a.stderr
	}
	fmt.Fprintln(to, line)
}

// announceAddress is a script's only way to learn which port 0 became.
func (a *app) announceAddress(address string) { a.tellScript("listening on " + address) }
