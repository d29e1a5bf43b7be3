// Package textfile reads text as editors and shells really save it.
//
// It reads UTF-8, and UTF-16 with its byte-order mark. The caller gets UTF-8 with
// "\n" between lines. Errors begin with the file's name.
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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Read reads the file at path, which may hold at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Decode(file, units.Printable(path), limit)
}

// Open opens a file that a user has named. The error for a missing one matches fs.ErrNotExist.
func Open(path string) (*os.File, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingError(path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", units.Printable(path), errors.Unwrap(err))
	}
	return file, nil
}

// Decode reads at most limit bytes from r, which errors call name.
func Decode(r io.Reader, name string, limit int64) ([]byte, error) {
	text, err := DecodeOutput(r, name, limit)
	if err == nil && !utf8.Valid(text) {
		return nil, notUTF8(name, text, utf8.RuneError)
	}
	return text, err
}

// DecodeOutput is Decode for a program's output, of which only the ASCII matters.
// It leaves the bytes of a local code page as they are.
func DecodeOutput(r io.Reader, name string, limit int64) ([]byte, error) {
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
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // damaged UTF-16 becomes U+FFFD
	text = bytes.TrimLeft(text, "\ufeff")
	if bytes.ContainsRune(text, '\r') {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if bytes.ContainsRune(text, 0) {
		return nil, notUTF8(name, text, 0)
	}
	return text, nil
}

func notUTF8(name string, text []byte, at rune) error {
	return fmt.Errorf("%s:%d: this is not UTF-8 text: save it as UTF-8", name, 1+bytes.Count(text[:bytes.IndexRune(text, at)], []byte("\n")))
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
