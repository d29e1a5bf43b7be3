package recording

import (
	"testing"
	"time"
)

const (
	untimedThree = "3/3+0 0:20.5 1:31 2:25 3"
	timedThree   = "3/3+0 0:20.5 0.5:31 1:25 1.5"
)

var tables = map[string]example{
	"bare":                   {text: "20.5\n31\n25\n", want: untimedThree, says: "taken as ms; to say which, write"},
	"bare commas":            {text: "20,5\n31\n25\n", want: untimedThree},
	"bare, all commas":       {text: "20,5\n31,0\n25,0\n", want: untimedThree},
	"bare, counted":          {text: "1,20\n2,31\n3,25\n", says: "could mark decimals or part two columns"},
	"bare seconds":           {text: "0.0205\n0.031\n0.025\n", says: "could be ms or s: name it"},
	"named unit":             {text: "0.0205\n0.031\n0.025\n", options: Options{Unit: time.Second}, want: untimedThree},
	"unit in cells":          {text: "ping\n20.5 ms\n0.031s\n25000us\n", want: untimedThree},
	"unit in header":         {text: "RTT [µs]\n20500\n31000\n25000\n", want: untimedThree},
	"unit in some cells":     {text: "ping\n0.0205 s\n31\n25\n", want: untimedThree, says: "have no unit"},
	"comma":                  {text: "time_s,rtt_ms\n0,20.5\n0.5,31\n1,25\n", want: timedThree},
	"semicolon":              {text: "Zeit (s);Ping (ms)\r\n0;20,5\r\n0,5;31\r\n1;25\r\n", want: timedThree},
	"quoted commas":          {text: "\"time (s)\",\"rtt (ms)\"\n\"0\",\"20,5\"\n\"0,5\",\"31\"\n\"1\",\"25\"\n", want: timedThree},
	"tab":                    {text: "timestamp\tlatency ms\n1700000000000\t20,5\n1700000000500\t31\n1700000001000\t25\n", want: timedThree},
	"spaces":                 {text: "# t(ms) rtt(ms)\n0 20.5 \n500 31 \n1000 25 \n", want: timedThree},
	"aligned":                {text: "Probe no   Round trip (ms)\n1          20.5\n2          31\n3          25\n", want: untimedThree},
	"spaced units":           {text: "seq rtt\n1 20.5 ms\n2 31 ms\n3 25 ms\n", want: untimedThree},
	"sep line":               {text: "sep=;\nn;rtt ms\n1;20,5\n2;31\n3;25\n", want: untimedThree},
	"title":                  {text: "Ping to the server, 3 March 2025,\n,\nseq,rtt (ms)\n\n1,20.5\n,\n2,31\n3,25\n,\n", want: untimedThree},
	"title of 2025":          {text: "Latency 2025\n\nrtt (ms)\n20.5\n31\n25\n", want: untimedThree},
	"title and no header":    {text: "Evening session\n20.5\n31\n25\n", want: untimedThree},
	"title like ping's":      {text: "Ping to 192.0.2.7:\nMeasured at home.\nOn the cable.\nseq,rtt_ms\n1,20.5\n2,31\n3,25\n", want: untimedThree},
	"settings above":         {text: "host;game.test\ncount;3\n\nseq;sent;rtt ms\n1;a;20,5\n2;b;31\n3;c;25\n", want: untimedThree},
	"totals":                 {text: "seq,rtt_ms\n1,20.5\n2,31\n3,25\nAverage,25.5\nExported by a tool\n", want: untimedThree, says: "left out 2 rows"},
	"dates":                  {text: "when,ping_ms\n2025-03-09 23:59:59.5,20.5\n2025-03-10 00:00:00.0,31\n2025-03-10 00:00:00.5,25\n", want: timedThree},
	"dates to the minute":    {text: "when,ping_ms\n3/9/2025 12:00,20.5\n3/9/2025 12:00,31\n3/9/2025 12:00,25\n", want: untimedThree, says: "set interval"},
	"newest first":           {text: "time (s),rtt (ms)\n1,25\n0.5,31\n0,20.5\n", want: timedThree},
	"thousands":              {text: "n;rtt (ms)\n1;1.200,5\n2;31\n", want: "2/2+0 0:1200.5 1:31 2"},
	"time is the round trip": {text: "icmp_seq,ttl,time (ms)\n1,57,20.5\n2,57,31\n3,57,25\n", want: untimedThree, says: "set column"},
	"rising":                 {text: "seq,rtt_ms\n1,20\n2,21\n3,22\n4,23\n", want: "4/4+0 0:20 1:21 2:22 3:23 4"},
	"lost":                   {text: "seq,rtt_ms\n1,20\n2,\n3,timeout\n4,-1\n5,NaN\n6,30\n", want: "2/6+0 0:20 1:x 5:30 6"},
	"lost in a bare column":  {text: "20\nRequest timed out.\n*\n30\n", want: "2/4+0 0:20 1:x 3:30 4"},
	"lost by status":         {text: "seq,status,latency_ms\n1,Success,20\n2,TimedOut,0\n3,DestinationHostUnreachable,0\n4,Success,30\n", want: "2/4+0 0:20 1:x 3:30 4"},
	"zeros":                  {text: "rtt_ms\n20\n0\n", want: "2/2+0 0:20 1:0 2", says: "1 round trip of 0 counted as answered"},
	"lost first":             {text: "when,ping_ms\n12:00:00,\n12:00:02,n/a\n12:00:04,20\n12:00:06,30\n", want: "2/4+0 0:x 4:20 6:30 8"},
	"a row of units":         {text: "time,rtt,hops\ns,ms,-\n0,20.5,3\n0.5,31,9\n1,25,4\n", want: timedThree},
	"exponents":              {text: "time_s,rtt_ms\n0.0E+00,2.05E+01\n5.0E-01,3.1E+01\n1.0E+00,2.5E+01\n", want: timedThree},
	"a time left out":        {text: "time_s,rtt_ms\n,20.5\n0.5,31\n1,25\n", want: timedThree},
	"skipped numbers":        {text: "seq,rtt_ms\n1,20\n2,20\n3,20\n6,30\n", want: "4/6+0 0:20 3:x 5:30 6"},
	"by name":                {text: "eu_ms,us_ms\n20.5,1\n31,9\n25,3\n", options: Options{Column: "EU"}, want: untimedThree},
	"by number":              {text: "9,20.5\n1,31\n5,25\n", options: Options{Column: "2"}, want: untimedThree},
	"a region called us":     {text: "ping us-east\n20.5\n31\n25\n", want: untimedThree, says: "have no unit"},
	"a plural":               {text: "ping(s)\n20.5\n31\n25\n", want: "3/3+0 0:20500 1:31000 2:25000 3", says: "if that is wrong, set unit"},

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
