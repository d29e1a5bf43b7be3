package trace

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const ms = time.Millisecond

// record gives a run whose programs' clock is a second ahead.
func record(plays ...func(*Program)) *Run {
	r := New(nil)
	for i, play := range plays {
		play(r.Program(fmt.Sprint("bot ", i), func() time.Duration { return time.Second }))
	}
	return r
}

func sends(at time.Duration, packets ...string) func(*Program) {
	return func(p *Program) {
		for _, packet := range packets {
			p.Sent(time.Second+at, len(packet), uint64(packet[len(packet)-1]), []byte(packet[:min(len(packet), 4)]))
		}
	}
}

func prints(at time.Duration, lines ...string) func(*Program) {
	return func(p *Program) {
		for _, line := range lines {
			p.Printed(time.Second+at, []byte(line))
		}
	}
}

func listens(port int) func(*Program) {
	return func(p *Program) {
		p.run.AddPort(port)
		prints(0, fmt.Sprint("listening on ", port, "."))(p)
	}
}

func mask(text string) string { return strings.ReplaceAll(text, "hunter2", "***") }

func TestCompare(t *testing.T) {
	long := strings.Repeat("x", 100)
	for name, c := range map[string]struct {
		first, second *Run
		want          []string
	}{
		"nanoseconds":       {record(sends(ms, "a")), record(sends(ms+900, "a")), nil},
		"ports":             {record(prints(0, "on 127.0.0.1:40001")), record(prints(0, "on 127.0.0.1:51234")), nil},
		"the server's port": {record(listens(12001)), record(listens(12002)), nil},
		"homes":             {record(prints(0, "in /tmp/loadbot-home-W3GJ/a")), record(prints(0, "in /tmp/loadbot-home-K3CX/a")), nil},
		"a fraction is no port": {record(prints(0, "0.40001")), record(prints(0, "0.51234")),
			[]string{`0 bot 0 printed line 1 as "0.40001", and then as "0.51234"`}},
		"a secret": {record(prints(-ms, "ok", "hunter2 1")), record(prints(-ms, "ok", "hunter2 2")),
			[]string{`-0.001 bot 0 printed line 2 as "*** 1", and then as "*** 2"`}},
		"a long line": {record(prints(0, long+"1")), record(prints(0, long+"2")),
			[]string{fmt.Sprintf(`0 bot 0 printed line 1 as "…%s1", and then as "…%[1]s2"`, long[:60])}},
		"a further line": {record(prints(0, "a")), record(prints(0, "a", "b")), []string{"0 bot 0 printed line 2 only in the second run"}},
		"content, and then size": {record(sends(ms, "same", "key1", "ab")), record(sends(ms, "same", "key2", "abc")), []string{
			"0.001 bot 0 sent other bytes in packet 2, of 4 bytes, from offset 3", "0.001 bot 0 sent packet 3 with 2 bytes, and then with 3",
		}},
		"content beyond the head": {record(sends(0, "same 1")), record(sends(0, "same 2")),
			[]string{"0 bot 0 sent other bytes in packet 1, of 6 bytes, at or beyond offset 4"}},
		"the earliest program": {record(sends(5*ms, "a"), sends(4*ms, "a")), record(sends(6*ms, "a"), sends(2*ms, "a")),
			[]string{"0.002 bot 1 sent packet 1, which came 2ms later in the first run"}},
	} {
		var got []string
		for _, p := range Compare(c.first, c.second, mask) {
			got = append(got, fmt.Sprint(p.At, " ", p.Program, " ", p.Text))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyTheChancesUsedByThenAreTold(t *testing.T) {
	found := Compare(record(sends(ms, "a")), record(func(p *Program) {
		p.Used(0, "early")
		p.Used(time.Second, "early")
		sends(ms, "b")(p)
		p.Used(2*time.Second, "late")
	}), mask)
	if len(found) != 1 || !slices.Equal(found[0].Chances, []string{"early"}) {
		t.Errorf("got %+v", found)
	}
}

func TestATraceThatRanOutOfRoomIsNoDifference(t *testing.T) {
	full := record(func(p *Program) {
		p.run.bytes.Store(bytesMax)
		prints(0, "a")(p)
	})
	if found := Compare(record(prints(0, "a")), full, mask); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}
