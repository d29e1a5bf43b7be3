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
	name := units.Printable(path)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingError(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, cause(err))
	}
	defer file.Close()
	return o.Decode(file, name, limit)
}

// Decode reads at most limit bytes from r, which errors call name.
func (o Options) Decode(r io.Reader, name string, limit int64) ([]byte, error) {
	if file, ok := r.(fs.File); ok {
		switch info, err := file.Stat(); {
		case err != nil: // reading will tell
		case info.IsDir():
			return nil, fmt.Errorf("%s: this is a folder: name a file in it", name)
		case info.Size() > limit:
			return nil, tooLarge(name, limit)
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, cause(err))
	}
	if int64(len(data)) > limit {
		return nil, tooLarge(name, limit)
	}
	if wide := wideEncoding(data); wide != nil {
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if at := bytes.IndexRune(data, utf8.RuneError); at >= 0 {
			return nil, fmt.Errorf("%s:%d: the text is damaged or cut short: save it again as UTF-8", name, lineOf(data, at))
		}
	}
	data = unixLines(bytes.TrimLeft(data, "\ufeff"))
	if at := bytes.IndexByte(data, 0); at >= 0 {
		return nil, fmt.Errorf("%s:%d: found a zero byte, so this is not a text file", name, lineOf(data, at))
	}
	if utf8.Valid(data) {
		return data, nil
	}
	if o.Legacy {
		return fromLegacy(data), nil
	}
	return nil, fmt.Errorf("%s:%d: the text is not UTF-8, and its code page would be a guess: save it as UTF-8",
		name, lineOf(data, bytes.IndexRune(data, utf8.RuneError)))
}

// fromLegacy leaves the lines that are UTF-8 as they are, since one log may
// hold the output of several programs.
func fromLegacy(data []byte) []byte {
	text := make([]byte, 0, len(data)+len(data)/8)
	for line := range bytes.Lines(data) {
		if utf8.Valid(line) {
			text = append(text, line...)
			continue
		}
		for _, b := range line {
			text = utf8.AppendRune(text, charmap.Windows1252.DecodeByte(b))
		}
	}
	return text
}

// wideEncoding recognises UTF-16 and UTF-32 by a byte-order mark, and UTF-16
// also by the zero byte beside a first character that is ASCII.
func wideEncoding(data []byte) encoding.Encoding {
	has := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	even := len(data) >= 2 && len(data)%2 == 0
	switch {
	case has("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case has("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case has("\xff\xfe"), even && data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case has("\xfe\xff"), even && data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// unixLines turns CRLF and a lone CR into LF, in place.
func unixLines(data []byte) []byte {
	if bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	out := data[:0]
	for i, b := range data {
		if b != '\r' {
			out = append(out, b)
		} else if i+1 == len(data) || data[i+1] != '\n' {
			out = append(out, '\n')
		}
	}
	return out
}

func lineOf(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s: larger than the limit of %s", name, units.FormatSize(limit))
}

// cause drops the path from an error of package os, as ours name it already.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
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
