package secret

import "testing"

func TestMask(t *testing.T) {
	var s Set
	for _, value := range []string{"eyJhbGciOiJIUzI1NiJ9.payload.signature", `p&ss "word"`, "time", "ab", "abcdefgh", "efghijklm"} {
		s.Add(value)
	}
	for text, want := range map[string]string{
		"--token=eyJhbGciOiJIUzI1NiJ9.payload.signature --fast": "--token=*** --fast",
		"cut short: eyJhbGciOiJIUzI1NiJ9.pay…":                  "cut short: ***",
		`?p=p%26ss+%22word%22&q {"p": "p&ss \"word\""}`:         `?p=***&q {"p": "***"}`,
		"timed out in no time, ab":                              "timed out in no ***, ab",
		"overlapping abcdefghijklm.":                            "overlapping ***.",
	} {
		if got := s.Mask(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}
