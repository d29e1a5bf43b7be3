package recording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	untimedThree = "3/3+0 0:20.5 1:31 2:25 3"
	timedThree   = "3/3+0 0:20.5 0.5:31 1:25 1.5"
)

var tables = map[string]example{
	"bare":                      {text: "20.5\n31\n25\n", want: untimedThree, says: "taken as ms; to say which, write"},
	"bare commas":               {text: "20,5\n31\n25\n", want: untimedThree},
	"bare, all commas":          {text: "20,5\n31,0\n25,0\n", want: untimedThree},
	"bare, counted":             {text: "1,20\n2,31\n3,25\n", says: "could mark decimals or part two columns"},
	"bare seconds":              {text: "0.0205\n0.031\n0.025\n", says: "could be ms or s: name it"},
	"named unit":                {text: "0.0205\n0.031\n0.025\n", options: Options{Unit: time.Second}, want: untimedThree},
	"unit in cells":             {text: "ping\n20.5 ms\n0.031s\n25000us\n", want: untimedThree},
	"unit in header":            {text: "RTT [µs]\n20500\n31000\n25000\n", want: untimedThree},
	"unit in some cells":        {text: "ping\n0.0205 s\n31\n25\n", want: untimedThree, says: "have no unit"},
	"comma":                     {text: "time_s,rtt_ms\n0,20.5\n0.5,31\n1,25\n", want: timedThree},
	"semicolon":                 {text: "Zeit (s);Ping (ms)\r\n0;20,5\r\n0,5;31\r\n1;25\r\n", want: timedThree},
	"quoted commas":             {text: "\"time (s)\",\"rtt (ms)\"\n\"0\",\"20,5\"\n\"0,5\",\"31\"\n\"1\",\"25\"\n", want: timedThree},
	"tab":                       {text: "timestamp\tlatency ms\n1700000000000\t20,5\n1700000000500\t31\n1700000001000\t25\n", want: timedThree},
	"spaces":                    {text: "# t(ms) rtt(ms)\n0 20.5 \n500 31 \n1000 25 \n", want: timedThree},
	"aligned":                   {text: "Probe no   Round trip (ms)\n1          20.5\n2          31\n3          25\n", want: untimedThree},
	"spaced units":              {text: "seq rtt\n1 20.5 ms\n2 31 ms\n3 25 ms\n", want: untimedThree},
	"sep line":                  {text: "sep=;\nn;rtt ms\n1;20,5\n2;31\n3;25\n", want: untimedThree},
	"title":                     {text: "Ping to the server, 3 March 2025,\n,\nseq,rtt (ms)\n\n1,20.5\n,\n2,31\n3,25\n,\n", want: untimedThree},
	"title of 2025":             {text: "Latency 2025\n\nrtt (ms)\n20.5\n31\n25\n", want: untimedThree},
	"title and no header":       {text: "Evening session\n20.5\n31\n25\n", want: untimedThree},
	"title like ping's":         {text: "Ping to 192.0.2.7:\nMeasured at home.\nOn the cable.\nseq,rtt_ms\n1,20.5\n2,31\n3,25\n", want: untimedThree},
	"settings above":            {text: "host;game.test\ncount;3\n\nseq;sent;rtt ms\n1;a;20,5\n2;b;31\n3;c;25\n", want: untimedThree},
	"totals":                    {text: "seq,rtt_ms\n1,20.5\n2,31\n3,25\nAverage,25.5\nExported by a tool\n", want: untimedThree, says: "left out 2 rows"},
	"dates":                     {text: "when,ping_ms\n2025-03-09 23:59:59.5,20.5\n2025-03-10 00:00:00.0,31\n2025-03-10 00:00:00.5,25\n", want: timedThree},
	"minutes":                   {text: "when,ping_ms\n3/9/2025 11:59 PM,20\n3/10/2025 12:00 AM,30\n", want: "2/2+0 0:20 60:30 120"},
	"months by name":            {text: "when,ping_ms\n9 Mar 2025 12:00,20\n9 Mar 2025 12:01,30\n", want: "2/2+0 0:20 60:30 120"},
	"a spreadsheet's days":      {text: "when date,ping_ms\n46082.5,20\n46082.50069444,30\n", want: "2/2+0 0:20 60:30 120"},
	"a row of dashes":           {text: "n,rtt_ms,max_rtt_ms\n,-,-\n1,20.5,40\n2,31,90\n3,25,30\n", want: untimedThree},
	"a host":                    {text: "server,rtt_ms\neu,20.5\nus,90\neu,31\nus,\nEU,25\n", options: Options{Host: "eu"}, want: untimedThree},
	"a host's column":           {text: "eu.game.test,us.game.test\n20.5,1\n31,9\n25,3\n", options: Options{Host: "eu.game.test"}, want: untimedThree},
	"hosts with no header":      {text: "12:00:00,192.0.2.1,1\n12:00:00,192.0.2.7,90\n12:00:01,192.0.2.1,2\n12:00:01,192.0.2.7,80\n", says: "2 hosts"},
	"a host that never answers": {text: "n,host,rtt_ms\n1,router,1\n1,game,timeout\n2,router,2\n2,game,\n", says: "2 hosts"},
	"a late second host":        {text: "host,rtt_ms\n" + strings.Repeat("a,20\n", 300) + "b,90\n", says: "2 hosts"},
	"hops":                      {text: "hop,rtt_ms\n1,2\n2,15\n3,40\n", says: "3 hosts"},
	"success":                   {text: "success,rtt_ms\nTrue,20\nFalse,0\nFalse,0\nTrue,30\n", want: "2/4+0 0:20 1:x 3:30 4"},
	"a flag for loss":           {text: "rtt_ms,lost\n20,0\n999,1\n999,1\n30,0\n", want: "2/4+0 0:20 1:x 3:30 4"},
	"errors":                    {text: "rtt_ms,error\n20,\n0,no route\n0,no route\n30,\n", want: "2/4+0 0:20 1:x 3:30 4"},
	"an odd status":             {text: "status,rtt_ms\nok,20\nslow,300\n", want: "2/2+0 0:20 1:300 2", says: `"slow" in column 1 ("status") counts as answered`},
	"status codes":              {text: "status,rtt_ms\n0,20\n11010,0\n0,25\n", says: "there is no telling which mean a reply"},
	"all of a row lost":         {text: "rtt_ms,loss\n20,10%\n0,100%\n0,100%\n30,0%\n", want: "2/4+0 0:20 1:x 3:30 4", says: "lost 5% of round trips"},
	"sent and received":         {text: "sent,received,avg_rtt_ms,max_rtt_ms\n10,10,20,90\n10,8,30,70\n", want: "2/2+0 0:20 1:30 2", says: "lost 10% of round trips"},
	"running totals":            {text: "sent,received,rtt_ms\n10,10,20\n20,15,30\n", want: "2/2+0 0:20 1:30 2", says: "running totals, which are not read"},
	"a count of losses":         {text: "sent,lost,rtt_ms\n10,0,20\n10,1,30\n", want: "2/2+0 0:20 1:30 2", says: "lost 5% of round trips"},
	"loss as a fraction":        {text: "rtt_ms,loss_ratio\n20,0.1\n30,0\n", want: "2/2+0 0:20 1:30 2", says: "lost 5% of round trips"},
	"loss in doubt":             {text: "rtt_ms,loss\n20,0.1\n30,0\n", says: "could be a percentage, a fraction or a count"},
	"hints of times only":       {text: "hop count,jitter_ms,took_ms,score\n1,2,40,7\n5,1,30,9\n3,3,50,2\n", says: `if column 3 ("took_ms") has them`},
	"said to be a table":        {text: "value\n20.5\n31\n25\n", options: Options{Format: "table"}, want: untimedThree},
	"epoch and value":           {text: "1700000000.0,20.5\n1700000000.5,31\n1700000001.0,25\n", want: timedThree},
	"dates to the minute":       {text: "when,ping_ms\n3/9/2025 12:00,20.5\n3/9/2025 12:00,31\n3/9/2025 12:00,25\n", want: untimedThree, says: "set interval"},
	"newest first":              {text: "time (s),rtt (ms)\n1,25\n0.5,31\n0,20.5\n", want: timedThree},
	"thousands":                 {text: "n;rtt (ms)\n1;1.200,5\n2;31\n", want: "2/2+0 0:1200.5 1:31 2"},
	"time is the round trip":    {text: "icmp_seq,ttl,time (ms)\n1,57,20.5\n2,57,31\n3,57,25\n", want: untimedThree, says: "set column"},
	"rising":                    {text: "seq,rtt_ms\n1,20\n2,21\n3,22\n4,23\n", want: "4/4+0 0:20 1:21 2:22 3:23 4"},
	"lost":                      {text: "seq,rtt_ms\n1,20\n2,\n3,timeout\n4,-1\n5,NaN\n6,30\n", want: "2/6+0 0:20 1:x 5:30 6"},
	"lost in a bare column":     {text: "20\nRequest timed out.\n*\n30\n", want: "2/4+0 0:20 1:x 3:30 4"},
	"lost by status":            {text: "seq,status,latency_ms\n1,Success,20\n2,TimedOut,0\n3,DestinationHostUnreachable,0\n4,Success,30\n", want: "2/4+0 0:20 1:x 3:30 4"},
	"zeros":                     {text: "rtt_ms\n20\n0\n", want: "2/2+0 0:20 1:0 2", says: "1 round trip of 0 counted as answered"},
	"lost first":                {text: "when,ping_ms\n12:00:00,\n12:00:02,n/a\n12:00:04,20\n12:00:06,30\n", want: "2/4+0 0:x 4:20 6:30 8"},
	"a row of units":            {text: "time,rtt,hops\ns,ms,-\n0,20.5,3\n0.5,31,9\n1,25,4\n", want: timedThree},
	"exponents":                 {text: "time_s,rtt_ms\n0.0E+00,2.05E+01\n5.0E-01,3.1E+01\n1.0E+00,2.5E+01\n", want: timedThree},
	"a time left out":           {text: "time_s,rtt_ms\n,20.5\n0.5,31\n1,25\n", want: timedThree},
	"skipped numbers":           {text: "seq,rtt_ms\n1,20\n2,20\n3,20\n6,30\n", want: "4/6+0 0:20 3:x 5:30 6"},
	"swapped, with times":       {text: "seq,time_s,rtt_ms\n1,0,20\n3,1,30\n2,0.5,25\n4,1.5,30\n7,3,40\n" + "8,3.5,40\n9,4,40\n10,4.5,40\n11,5,40\n12,5.5,40\n13,6,40\n", want: "11/13+0 0:20 0.5:25 1:30 2:x 3:40 6.5"},
	"a sample":                  {text: "seq,rtt_ms\n10,20.5\n20,31\n30,25\n", want: untimedThree, says: "its gaps are not loss"},
	"a damaged number":          {text: "seq,rtt_ms\n1,20\n2.5,31\n3,25\n", says: "file.txt:3: expected a whole number"},
	"urls":                      {text: "12:00:00,https://game.test/a,20.5\n12:00:01,https://game.test/a,31\n12:00:02,https://game.test/a,25\n", want: untimedThree},
	"a total, no header":        {text: "12:00:00,20.5\n12:00:01,31\n12:00:02,25\nTotal,76.5\n", want: untimedThree},
	"two urls":                  {text: "12:00:00,https://a.test,1\n12:00:00,https://b.test,90\n12:00:01,https://a.test,2\n", says: "2 hosts"},
	"a code page":               {text: "n;rtt (\xb5s)\n1;20500\n2;31000\n", says: "save it as UTF-8"},
	"by name":                   {text: "eu_ms,us_ms\n20.5,1\n31,9\n25,3\n", options: Options{Column: "EU"}, want: untimedThree},
	"by number":                 {text: "9,20.5\n1,31\n5,25\n", options: Options{Column: "2"}, want: untimedThree},
	"a region called us":        {text: "ping us-east\n20.5\n31\n25\n", want: untimedThree, says: "have no unit"},
	"a plural":                  {text: "ping(s)\n20.5\n31\n25\n", want: "3/3+0 0:20500 1:31000 2:25000 3", says: "if that is wrong, set unit"},

	"two candidates":      {text: "ping eu,ping asia\n20,90\n31,80\n25,85\n", says: `column 1 ("ping eu") or 2 ("ping asia"): name it`},
	"no such column":      {text: "a,b\n1,2\n", options: Options{Column: "c"}, says: `there is no column "c"`},
	"doubtful mark":       {text: "n\trtt ms\n1\t1,234\n2\t31\n", says: "file.txt:2: \"1,234\" could have decimals or thousands"},
	"mixed marks":         {text: "n;rtt ms\n1;20,5\n2;31.5\n", says: "file.txt:3:"},
	"a typo":              {text: "seq,rtt_ms\n1,20\n2,3o\n3,25\n", says: "file.txt:3: expected a round trip"},
	"a damaged first row": {text: "rtt_ms\nabout 20\n31\n25\n", says: "file.txt:2: expected a round trip"},
	"a formula's error":   {text: "rtt_ms\n20\n#DIV/0!\n25\n", says: "file.txt:3: expected a round trip"},
	"an extra cell":       {text: "seq,rtt_ms\n1,20\n2,31,5\n3,25\n", says: "file.txt:3: the row has 3 cells"},
	"unquoted commas":     {text: "seq,rtt_ms\n1,20,5\n2,31,5\n3,25,0\n", says: "the row has 3 cells and the table 2 columns"},
	"an open quote":       {text: "seq,rtt_ms,note\n1,20,\"a\n2,31,b\n", says: "never closed"},
	"all lost":            {text: "seq,rtt_ms\n1,timeout\n2,timeout\n", says: "no reply"},
	"empty":               {text: "\n", says: "the file is empty"},
	"prose":               {text: "Dear support\nit lags\n", says: "found no round trips"},
}

func TestTables(t *testing.T) { checkAll(t, tables) }

func TestGapsAreLossHoweverTheNumbersAreWritten(t *testing.T) {
	var kept []int
	for n := 1; n < 2000; n++ {
		if n%10 != 0 {
			kept = append(kept, n)
		}
	}
	moved := func(from, to int) []int {
		return slices.Insert(slices.Delete(slices.Clone(kept), from, from+1), to, kept[from])
	}
	reversed := slices.Clone(kept)
	slices.Reverse(reversed)
	wrapping := func(start, size int) func(int) string {
		return func(n int) string { return strconv.Itoa((start + n) % size) }
	}
	formatted := func(format string) func(int) string {
		return func(n int) string { return fmt.Sprintf(format, float64(n)) }
	}
	grouped := func(mark string) func(int) string {
		return func(n int) string { return strings.ReplaceAll(units.Number(float64(n)), ",", mark) }
	}
	for name, c := range map[string]struct {
		rows  []int
		spell func(int) string
	}{
		"plain":              {kept, strconv.Itoa},
		"swapped":            {moved(500, 501), strconv.Itoa},
		"the first swapped":  {moved(0, 1), strconv.Itoa},
		"the last swapped":   {moved(len(kept)-1, len(kept)-2), strconv.Itoa},
		"very late":          {moved(100, 900), strconv.Itoa},
		"newest first":       {reversed, strconv.Itoa},
		"wraps at 16 bits":   {kept, wrapping(65000, 1<<16)},
		"wraps at 8 bits":    {kept, wrapping(0, 1<<8)},
		"wraps at 32 bits":   {kept, wrapping(1<<32-50, 1<<32)},
		"swapped at a wrap":  {moved(481, 482), wrapping(65000, 1<<16)},
		"one decimal":        {kept, formatted("%.1f")},
		"three decimals":     {kept, formatted("%.3f")},
		"exponents":          {kept, formatted("%.4E")},
		"thousands":          {kept, grouped(",")},
		"thousands by point": {kept, grouped(".")},
	} {
		text := "seq;rtt_ms\n"
		for _, n := range c.rows {
			text += c.spell(n) + ";42\n"
		}
		if r, err := load(t, "file.csv", text, Options{}); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if f := r.Figures; f.Sent != 1999 || f.Replies != len(kept) {
			t.Errorf("%s: %d of %d probes are answered, want %d of 1999", name, f.Replies, f.Sent, len(kept))
		}
	}
	checkAll(t, map[string]example{
		"a repeated row": {text: "seq,rtt_ms\n1,20\n2,20\n3,20\n2,20\n4,20\n7,30\n", want: "6/8+0 0:20 5:x 7:30 8"},
		"two runs":       {text: "seq,rtt_ms\n1,20\n2,20\n3,20\n4,20\n1,30\n4,30\n5,30\n", want: "7/9+0 0:20 4:30 5:x 7:30 9"},
	})
}
