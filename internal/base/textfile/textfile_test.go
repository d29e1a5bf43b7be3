package textfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

var encodings = map[string]string{
	"UTF-8":             "aé\nb",
	"byte-order mark":   "\xef\xbb\xbfaé\nb",
	"two marks":         "\xef\xbb\xbf\xef\xbb\xbfaé\nb",
	"CRLF":              "aé\r\nb",
	"CR":                "aé\rb",
	"UTF-16":            "\xff\xfea\x00\xe9\x00\r\x00\n\x00b\x00",
	"UTF-16 big-endian": "\xfe\xff\x00a\x00\xe9\x00\n\x00b",
}

func TestEveryEncodingGivesTheSameText(t *testing.T) {
	for name, data := range encodings {
		if got, err := Decode(strings.NewReader(data), "f", 100); err != nil || string(got) != "aé\nb" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWhatIsNotTextIsRefusedAtItsLine(t *testing.T) {
	for data, want := range map[string]string{
		"a\nb\xe9":                      "f:2: this is not UTF-8 text: save it as UTF-8",
		"ab\nc\n\x00":                   "f:3: this is not UTF-8 text",
		"a\x00\xe9\x00":                 "f:1: this is not UTF-8 text", // UTF-16 without its mark
		"\xff\xfe\x00\x00a\x00\x00\x00": "f:1: this is not UTF-8 text", // UTF-32
		strings.Repeat("a", 101):        "f: larger than the limit of 100B",
	} {
		if _, err := Decode(strings.NewReader(data), "f", 100); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", data, err, want)
		}
	}
}

func TestOutputMayBeInALocalCodePage(t *testing.T) {
	if got, err := DecodeOutput(strings.NewReader("a\xe9\nü"), "f", 9); err != nil || string(got) != "a\xe9\nü" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRead(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("hosts.txt", []byte("abc"), 0o666); err != nil {
		t.Fatal(err)
	}
	if got, err := Read("hosts.txt", 3); err != nil || string(got) != "abc" {
		t.Errorf("got %q, %v", got, err)
	}
	for path, want := range map[string]string{
		"hosts.txt": "hosts.txt: larger than the limit of 2B",
		"host.txt":  "host.txt: no such file: did you mean hosts.txt?",
		".":         ".: this is a folder: name a file in it",
	} {
		if _, err := Read(path, 2); err == nil || err.Error() != want || errors.Is(err, fs.ErrNotExist) != (path == "host.txt") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range encodings {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := Decode(bytes.NewReader(data), "f", 1<<20)
		if err == nil && (!utf8.Valid(text) || bytes.ContainsAny(text, "\r\x00") || bytes.HasPrefix(text, []byte("\ufeff"))) {
			t.Errorf("got %q", text)
		}
	})
}

func TestAnOpenFilePastTheLimitIsRefusedUnread(t *testing.T) {
	file, err := os.Open("textfile.go")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	_, err = Decode(file, "input", 10)
	if offset, _ := file.Seek(0, io.SeekCurrent); err == nil || offset != 0 {
		t.Errorf("it read %d bytes, and gave the error %v", offset, err)
	}
}
