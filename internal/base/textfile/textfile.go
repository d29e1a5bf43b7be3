// Package textfile reads text as editors and shells really save it.
//
// Whatever the byte-order mark, UTF-16 byte order or line ending, the caller
// gets UTF-8 with "\n" between lines. Errors begin with the file's name.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Read reads the file at path, which may hold at most limit bytes.
func Read(path string, limit int64) ([]byte, error) { return Options{}.Read(path, limit) }

// Decode reads at most limit bytes from r, which errors call name.
func Decode(r io.Reader, name string, limit int64) ([]byte, error) {
	return Options{}.Decode(r, name, limit)
}

// Options changes how text is read.
type Options struct {
	// Legacy reads a line that is not UTF-8 as Windows-1252, where it would
	// be refused. It suits a program's output, of which only the ASCII matters.
	Legacy bool
}

// Read reads the file at path, which may hold at most limit bytes. The error
// for a missing file matches fs.ErrNotExist.
func (o Options) Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingError(path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", units.Printable(path), errors.Unwrap(err))
	}
	defer file.Close()
	return o.Decode(file, units.Printable(path), limit)
}

// Decode reads at most limit bytes from r, which errors call name.
func (o Options) Decode(r io.Reader, name string, limit int64) ([]byte, error) {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s: this is a folder: name a file in it", name)
		} else if err == nil && info.Size() > limit {
			return nil, tooLarge(name, limit)
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if int64(len(data)) > limit {
		return nil, tooLarge(name, limit)
	}
	wide := wideEncoding(data)
	if wide != nil {
		data, _ = wide.NewDecoder().Bytes(data) // what it cannot read becomes U+FFFD
	}
	if data = bytes.TrimLeft(data, "\ufeff"); bytes.ContainsRune(data, '\r') {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	lineOf := func(r rune) int { return 1 + bytes.Count(data[:bytes.IndexRune(data, r)], []byte("\n")) }
	switch {
	case bytes.ContainsRune(data, 0):
		return nil, fmt.Errorf("%s:%d: found a zero byte, so this is not a text file", name, lineOf(0))
	case wide != nil && bytes.ContainsRune(data, utf8.RuneError):
		return nil, fmt.Errorf("%s:%d: the text is damaged or cut short: save it again as UTF-8", name, lineOf(utf8.RuneError))
	case utf8.Valid(data):
		return data, nil
	case !o.Legacy:
		return nil, fmt.Errorf("%s:%d: the text is not UTF-8, and its code page would be a guess: save it as UTF-8", name, lineOf(utf8.RuneError))
	}
	var text []byte
	for line := range bytes.Lines(data) { // one log may hold the output of several programs
		if !utf8.Valid(line) {
			line, _ = charmap.Windows1252.NewDecoder().Bytes(line)
		}
		text = append(text, line...)
	}
	return text, nil
}

// wideEncoding gives nil for UTF-8. UTF-16 needs no byte-order mark, as the zero
// byte beside a first character that is ASCII tells it.
func wideEncoding(data []byte) encoding.Encoding {
	has := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case has("\xff\xfe\x00\x00"), has("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case has("\xff\xfe"), len(data) > 1 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case has("\xfe\xff"), len(data) > 1 && data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s: larger than the limit of %s", name, units.FormatSize(limit))
}

// A missingError is the path of a file that does not exist.
type missingError string

func (missingError) Unwrap() error { return fs.ErrNotExist }

func (e missingError) Error() string {
	dir, base := filepath.Split(string(e))
	entries, _ := os.ReadDir(filepath.Clean(dir))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	remedy := "check the path"
	if nearest, ok := units.Nearest(base, names); ok && nearest != base {
		remedy = "did you mean " + dir + nearest + "?"
	}
	return units.Printable(string(e) + ": no such file: " + remedy)
}
