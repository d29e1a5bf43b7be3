package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyListedSkipsPass(t *testing.T) {
	list := parseList("# TestComment: no\nTestSix: no IPv6\n")
	for _, c := range []struct {
		test, said, action string
		ok                 bool
	}{
		{"TestAny", "fine", "pass", true},
		{"TestSix/udp", "no IPv6 here", "skip", true},
		{"TestSix", "too busy", "skip", false},
		{"TestSixty", "no IPv6", "skip", false},
		{"TestComment", "no", "skip", false},
		{"TestAny", "wrong", "fail", false},
	} {
		ofPackage := strings.Replace(c.action, "skip", "pass", 1)
		events := fmt.Sprintf(`{"Action": "output", "Package": "p", "Test": %[1]q, "Output": %[2]q}
			{"Action": %[3]q, "Package": "p", "Test": %[1]q} {"Action": %[4]q, "Package": "p"}`, c.test, c.said, c.action, ofPackage)
		var out strings.Builder
		err := judge(strings.NewReader(events), &out, list)
		if (err == nil) != c.ok || strings.Contains(out.String(), c.said) == c.ok {
			t.Errorf("%+v: it printed %q, and ended with %v", c, &out, err)
		}
	}
}
