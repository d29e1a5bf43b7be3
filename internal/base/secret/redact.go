package secret

import (
	"io"
	"reflect"
	"regexp"
	"strings"
)

var smallNumber = regexp.MustCompile(`^\d{1,3}(\.\d+)?$`)

// redact hides the secrets in words of our own, which may quote others'. It spares
// small numbers, so that a cell of 100 does not spoil "100 bots". The lines after
// the first are where a program's are quoted, so those are masked by name too.
func (s *Set) redact(text string) string {
	text = s.replace(text, func(found string) bool { return !smallNumber.MatchString(found) })
	if first, rest, quotes := strings.Cut(text, "\n"); quotes {
		return first + "\n" + MaskNamed(rest)
	}
	return text
}

// Redact hides the secrets in every sentence that the exported fields of *document
// lead to, so that one which is added later is covered too. A single word is taken for a name.
func (s *Set) Redact(document any) { s.redactIn(reflect.ValueOf(document)) }

func (s *Set) redactIn(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if text := v.String(); strings.Contains(text, " ") && s.redact(text) != text {
			v.SetString(s.redact(text))
		}
	case reflect.Pointer:
		s.redactIn(v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				s.redactIn(value)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			s.redactIn(v.Index(i))
		}
	case reflect.Map:
		for key, item := range v.Seq2() {
			copied := reflect.New(item.Type()).Elem()
			copied.Set(item)
			s.redactIn(copied)
			v.SetMapIndex(key, copied)
		}
	default:
	}
}

// RedactError returns an error that wraps err, and whose message has no secret.
func (s *Set) RedactError(err error) error {
	if err == nil || s.redact(err.Error()) == err.Error() {
		return err
	}
	return redacted{err, s.redact(err.Error())}
}

type redacted struct {
	cause   error
	message string
}

func (r redacted) Error() string { return r.message }
func (r redacted) Unwrap() error { return r.cause }

// Writer masks each write to w, which must be of whole lines. It is nil if w is.
func (s *Set) Writer(w io.Writer) io.Writer {
	if w == nil {
		return nil
	}
	return writer{s, w}
}

type writer struct {
	secrets *Set
	to      io.Writer
}

func (w writer) Write(lines []byte) (int, error) {
	for line := range strings.Lines(string(lines)) {
		text, ended := strings.CutSuffix(line, "\n")
		text = w.secrets.Mask(text)
		if ended {
			text += "\n"
		}
		if _, err := io.WriteString(w.to, text); err != nil {
			return 0, err
		}
	}
	return len(lines), nil
}
