package run

import (
	"fmt"
	"strings"
	"testing"
)

func TestALogKeepsItsBeginningAndItsEnd(t *testing.T) {
	log := boundedLog{half: 16}
	for i := range 100 {
		log.add(fmt.Append(nil, "line ", i))
	}
	if got, want := log.String(), "line 0\nline 1\n… loadbot left out 96 lines here\nline 98\nline 99\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	log.add([]byte(strings.Repeat("x", 99)))
	if got := log.String(); !strings.HasSuffix(got, "98 lines here\nxxxxxxxx…\n") {
		t.Errorf("after a long line, got %q", got)
	}
}
