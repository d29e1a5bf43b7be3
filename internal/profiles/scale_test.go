package profiles

import (
	"strings"
	"testing"
)

func TestAGroupMayKeepItsSize(t *testing.T) {
	const text = "groups: {host: {bots: 2, scale: false}, a: {bots: 1}, b: {bots: 3}}"
	p := mustLoad(t, text, "bots=10")
	if got := [3]int{p.Groups[0].Bots, p.Groups[1].Bots, p.Groups[2].Bots}; got != [3]int{2, 2, 6} {
		t.Errorf("the groups have %v", got)
	}
	written, _ := p.YAML()
	if strings.Count(string(written), "scale") != 1 || mustLoad(t, string(written)).FixedBots() != 2 {
		t.Errorf("it is written as:\n%s", written)
	}
	for want, c := range map[string][2]string{
		"ask for at least as many": {text, "bots=1"},
		"none can take more":       {"groups: {host: {bots: 2, scale: false}}", "bots=3"},
	} {
		if _, err := loadText(c[0], c[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
