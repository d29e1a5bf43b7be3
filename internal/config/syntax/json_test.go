package syntax

import "testing"

func FuzzJSONComments(f *testing.F) {
	f.Add("{/* a\n*/ \"b//\": [1,], // c\n}")
	f.Fuzz(func(t *testing.T, text string) {
		if got := standardJSON([]byte(text)); len(got) != len(text) {
			t.Errorf("offsets moved: %q", got)
		}
	})
}
