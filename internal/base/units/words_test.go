package units

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	known := []string{"min_buffer", "behaviour"}
	for word, want := range map[string]string{"Min-Buffer": "min_buffer", "minBuffer": "min_buffer", "BEHAVIOR": "behaviour", "minbufer": ""} {
		if got, _ := Match(word, known); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"bots", "duration", "min_buffer"}
	for word, want := range map[string]string{
		"botz": `did you mean "bots"?`, "btos": `did you mean "bots"?`, "durration": `did you mean "duration"?`,
		"buffer": `did you mean "min_buffer"?`, "樵濁表アシズォ": "choose from bots, duration or min_buffer",
		"zebra": "choose from bots, duration or min_buffer", "": "choose from bots, duration or min_buffer",
	} {
		if got := Suggest(word, known); got != want {
			t.Errorf("%s: got %s, want %s", word, got, want)
		}
	}
	if got := Suggest("zebra", strings.Fields(strings.Repeat("a ", 30))); !strings.HasSuffix(got, "a and 6 more") {
		t.Errorf("got %s", got)
	}
}

func TestUsersTextCannotSteerATerminal(t *testing.T) {
	if got, want := Printable("é\x1b[2J\n\u202e"), `é\x1b[2J\n\u202e`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := Quote(" \a"+strings.Repeat("é", 100)), `"\a`+strings.Repeat("é", 59)+`…"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
