package recording

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/loadbot-project/loadbot/internal/networks/tc/shell" // reads scripts of tc commands
)

const (
	mtrHead   = "HOST: desk  Loss%   Snt   Last   Avg  Best  Wrst StDev\n  1.|-- 192.0.2.1  40.0%  100  1.1  1.2  0.9  3.0  0.3\n"
	mtrReport = mtrHead + "  2.|-- ???  100.0  100  0.0  0.0  0.0  0.0  0.0\n  3.|-- game.test  3.0%  100  88.0  90.0  80.0 140.0  9.0\n"
	winMTR    = "|   Host   -   %  | Sent | Recv | Best | Avrg | Wrst | Last |\n|  192.0.2.1 -  0 | 100 | 100 | 0 | 1 | 3 | 1 |\n" +
		"|  eu-1.game.test -  3 | 100 | 97 | 80 | 90 | 140 | 88 |\n"
	tracert = "\nTracing route to game.test [192.0.2.7]\nover a maximum of 30 hops:\n\n  1    <1 ms    <1 ms    <1 ms  192.0.2.1\n" +
		"  2     *        *        *     Request timed out.\n  3    20 ms     *       40 ms  game.test [192.0.2.7]\n\nTrace complete.\n"
	unixTrace      = "traceroute to game.test (192.0.2.7), 30 hops max, 60 byte packets\n 1  router (192.0.2.1)  1.000 ms  1.000 ms  1.000 ms\n"
	plotterHeading = "Host Information\n1,router,192.0.2.1\n2,game.test,192.0.2.7\nSample Information\n"
	lastHop        = "97/100+0 0:90 0"
	add            = "tc qdisc add dev eth0 root "
	change         = "tc qdisc change dev eth0 root "
)

func irttSummary(up, down string) string {
	return " RTT 80ms 100ms 100ms 140ms 9ms\n send delay " + up + " 8ms\n receive delay " + down + " 1ms\n packets sent/received: 9/9 (0.00% loss)\n"
}

// tools has examples of each format but ping's, tables and traces.
var tools = map[string]map[string]example{
	"irtt": {
		"each way":                {text: "seq=0 rtt=40ms rd=10ms sd=30ms ipdv=n/a\nDUP! seq=0\nseq=2 rtt=1s rd=500ms sd=500ms ipdv=n/a\nseq=1 rtt=2s rd=1s sd=1s ipdv=n/a (LATE)\n", want: "3/3+1 0:40+10 1:2000+0 2:1000+0 3"},
		"clocks apart":            {text: "seq=0 rtt=40ms rd=-980ms sd=1.02s ipdv=n/a\nseq=1 rtt=60ms rd=-980ms sd=1.04s ipdv=20ms\n", want: "2/2+0 0:40+0 1:60+10 2", says: "clocks were about 1s apart"},
		"a summary":               {text: irttSummary("70ms 90ms 90ms 130ms", "8ms 10ms 10ms 14ms"), want: "9/9+0 0:100+40 0", says: "90ms up and 10ms down"},
		"a summary, clocks apart": {text: irttSummary("1.04s 1.06s 1.06s 1.1s", "-962ms -960ms -960ms -956ms"), want: "9/9+0 0:100+9 0", says: "clocks were about 1s apart"},
		"lost last": {
			text: "seq=0 rtt=40ms ipdv=n/a\nseq=1 rtt=40ms ipdv=0s\n duration: 160ms (wait 120ms)\n packets sent/received: 3/2 (33% loss)\n server packets received: 2/3 (33%/0% loss up/down)\n",
			want: "2/3+0 0:40 0.06", says: "33.3% loss up and 0% down",
		},
		"json": {
			text: `{"version": {"irtt": "0.9.0"}, "stats": {"packets_sent": 3, "packets_received": 2}, "round_trips": [
				{"lost": "false", "timestamps": {"client": {"send": {"wall": 1000000000}}}, "delay": {"rtt": 40000000, "send": 10000000, "receive": 30000000}},
				{"lost": "true_down", "timestamps": {"client": {"send": {"wall": 1020000000}}}, "delay": {}},
				{"lost": "false", "timestamps": {"client": {"send": {"wall": 1040000000}}}, "delay": {"rtt": 60000000, "send": 30000000, "receive": 30000000}}]}`,
			want: "2/3+0 0:40-10 0.04:60+0 0.06", says: "0% loss up and 33.3% down",
		},
		"cut short":    {text: "seq=0 rtt=40ms ipdv=n/a\nseq=1 rtt=4", says: "file.txt:2: the line is cut short"},
		"damaged json": {text: `{"version": {"irtt": "0.9.0"}, "round_trips": [`, says: "irtt's JSON is damaged"},
	},
	"fping": {
		"a host":              {text: "a   : [0], 64 bytes, 1.00 ms (1.00 avg, 0% loss)\nbee : [0], 64 bytes, 90.0 ms (90.0 avg, 0% loss)\nbee : [1], timed out (90.0 avg, 50% loss)\n", options: Options{Host: "bee"}, want: "1/2+0 0:90 2"},
		"names and addresses": {text: "a (192.0.2.7) : [0], 64 bytes, 20.0 ms (20.0 avg, 0% loss)\n\na (192.0.2.7) : xmt/rcv/%loss = 2/1/50%, min/avg/max = 20.0/20.0/20.0\n", options: Options{Host: "192.0.2.7"}, want: "1/2+0 0:20 2"},
		"two lists":           {text: "192.0.2.1 : 1.00 1.10\n192.0.2.7 : 90.0 -\n", says: "2 hosts"},
		"intervals":           {text: "[12:00:01]\na : xmt/rcv/%loss = 10/10/0%, min/avg/max = 10.0/20.0/30.0\n[12:00:02]\na : xmt/rcv/%loss = 10/0/100%\n", want: "10/20+0 0:20 0"},
		"a tail":              {text: "a : [8], 64 bytes, 20.0 ms (20.0 avg, 0% loss)\na : xmt/rcv/%loss = 9/9/0%, min/avg/max = 20.0/20.0/20.0\n", want: "1/1+0 0:20 1", says: "fping's summary counts 8 probes more"},
	},
	"psping": {
		"lost warm-up": {text: "3 iterations (warmup 1) ping test:\nRequest timed out.\nReply from 192.0.2.7: 20,50ms\nReply from 192.0.2.7: 30,00ms\n", want: "2/2+0 0:20.5 1:30 2"},
		"older":        {text: "Connecting to 192.0.2.7:80 (warmup): 99.00ms\nConnecting to 192.0.2.7:80: 20.00ms\nConnecting to 192.0.2.7:80: This operation returned because the timeout period expired.\n", want: "1/2+0 0:20 2"},
		"quiet": {
			text: "TCP connect to 192.0.2.7:80:\n101 iterations (warmup 1) ping test: 100%\n  Sent = 100, Received = 97, Lost = 3 (3% loss),\n  Minimum = 80.00ms, Maximum = 140.00ms, Average = 90.00ms\n\nLatency Count\n80.00 3\n",
			want: lastHop, says: "only psping's summary",
		},
	},
	"tcping": {
		"gaps":       {text: "Connected to a[:80]: seq=1 time=20.00 ms\nConnected to a[:80]: seq=2 time out!\nConnected to a[:80]: seq=4 time=1.5s\n", want: "2/4+0 0:20 1:x 3:1500 4"},
		"no reply":   {text: "Reply from a (192.0.2.7) on port 443 TCP_conn=1 time=20.000 ms\nNo reply from a (192.0.2.7) on port 443 TCP_conn=1\n", want: "1/2+0 0:20 2"},
		"urls":       {text: "Ping tcp://a:80(192.0.2.7:80) - Connected - time=20ms\nPing tcp://a:80 - failed: time=9ms\nPing tcp://a:80(192.0.2.7:80) connected - time=30ms\n", want: "2/3+0 0:20 2:30 3"},
		"paping":     {text: "Connected to 192.0.2.7: time=20.00ms protocol=TCP port=80\nConnection timed out\n\tAttempted = 9, Connected = 8, Failed = 1 (11.11%)\n", want: "1/2+0 0:20 2", says: "7 probes more"},
		"two ports":  {text: "Probing a:1/tcp - Port is open - time=20ms\nProbing a:2/tcp - Socket is not connected (10057) - time=2000ms\n", want: "1/2+0 0:20 2"},
		"two hosts":  {text: "Probing a:1/tcp - Port is open - time=20ms\nProbing b:1/tcp - Port is open - time=90ms\n", says: "2 hosts"},
		"never open": {text: "Probing a:1/tcp - No response - time=2001ms\n", says: "no reply to any"},
	},
	"pingplotter": {
		"lost and not sent": {text: plotterHeading + "\"3/9/2025 1:00:00 PM\",1,20\n\"3/9/2025 1:00:02 PM\",1,*\n\"3/9/2025 1:00:04 PM\",1,30\n\"3/9/2025 1:00:06 PM\",1,N/A\n", want: "2/3+0 0:20 4:30 6"},
		"a hop":             {text: plotterHeading + "12:00:00,1.5,20\n", options: Options{Host: "router"}, want: "1/1+0 0:1.5 1"},
		"semicolons":        {text: strings.ReplaceAll(plotterHeading, ",", ";") + "12:00:00;1,5;20,5\n12:00:01;1,5;30\n", want: "2/2+0 0:20.5 1:30 2"},
		"a silent end":      {text: plotterHeading + "12:00:00,1,*\n", says: `the last that did is hop 1 ("router")`},
		"another route":     {text: plotterHeading + "12:00:00,1,20\n12:00:01,1,9,20\n", says: "file.txt:6: the row has 3 samples for 2 hops"},
	},
	"winmtr": {
		"text":         {text: winMTR, want: lastHop, says: "a guess from their range"},
		"twice":        {text: winMTR + winMTR, want: "194/200+0 0:90 0"},
		"a silent end": {text: winMTR + "| No response from host - 100 | 20 | 0 | 0 | 0 | 0 | 0 |\n", says: "never answered"},
		"cut short":    {text: winMTR[:len(winMTR)-15], says: "file.txt:3: the hop lacks some"},
		"html": {
			text: "<tr><td>Host</td> <td>%</td> <td>Sent</td> <td>Recv</td> <td>Best</td> <td>Avrg</td> <td>Wrst</td> <td>Last</td></tr>\n" +
				"<tr><td>game.test</td> <td>3</td> <td>100</td> <td>97</td> <td>80</td> <td>90</td> <td>140</td> <td>88</td></tr>\n",
			want: lastHop,
		},
	},
	"mtr": {
		"a trace in which the host was silent": {
			text: mtrReport + mtrHead + "  2.|-- ???  100.0  100  0.0  0.0  0.0  0.0  0.0\n", options: Options{Host: "game.test"},
			want: lastHop, says: "left out 1 trace with no answer at the end",
		},
		"report":      {text: mtrReport, want: lastHop, says: "a deviation of 9ms;"},
		"by number":   {text: mtrReport, options: Options{Host: "1"}, want: "60/100+0 0:1.2 0"},
		"silent hop":  {text: mtrReport, options: Options{Host: "2"}, says: "no reply"},
		"no such hop": {text: mtrReport, options: Options{Host: "x"}, says: `choose a hop's number, or "game.test"`},
		"two targets": {text: mtrReport + mtrHead, says: "2 hosts"},
		"screen": {
			text: " My traceroute  [v0.95]\nKeys:  Help   Display mode\n  Packets   Pings\n Host   Loss%   Snt   Last   Avg  Best  Wrst StDev\n 1. (waiting for reply)\n" +
				" 2. AS64496 game.test (192.0.2.7)  3.0%  100  88.0  90.0  80.0 140.0  9.0\n    192.0.2.8\n",
			options: Options{Host: "192.0.2.7"}, want: lastHop,
		},
		"a silent end": {text: mtrHead + "  2.|-- ???  100.0  100  0.0  0.0  0.0  0.0  0.0\n", says: "to use that, write {recording: FILE, host: 1}"},
		"wrapped":      {text: mtrHead + "  2.|-- game.test  3.0%  100  88.0  90.0  80.0\n140.0  9.0\n", says: "file.txt:3: the hop has fewer figures"},
		"older json":   {text: `{"report": {"hubs": [{"count": "1", "host": "a", "Loss%": 3.00, "Snt": 100, "Avg": 90, "Best": 80, "Wrst": 140}]}}`, want: lastHop},
		"csv":          {text: "Mtr_Version;Host;Hop;Ip;Loss%;Snt;Avg;Best;Wrst\nMTR.0.95;a;1;a;3,00;100;90,0;80;140\n", want: lastHop},
	},
	"traceroute": {
		"tracert":           {text: tracert, want: "2/3+0 0:30 0", says: "only 3 probes"},
		"in russian":        {text: "  1    <1 мс    <1 мс    <1 мс  192.0.2.1\n  2    20 мс    30 мс    40 мс  192.0.2.7\n", want: "3/3+0 0:30 0"},
		"unix":              {text: unixTrace + " 2  * * *\n 3  * game.test (192.0.2.7)  20.000 ms  40.000 ms\n", want: "2/3+0 0:30 0"},
		"bsd":               {text: unixTrace + " 2  a (192.0.2.8)  20.000 ms\n    game.test (192.0.2.7)  30.000 ms  40.000 ms\n", want: "2/2+0 0:35 0"},
		"two addresses":     {text: unixTrace + " 2  game.test (192.0.2.7)  20.000 ms a (192.0.2.8)  90.000 ms game.test (192.0.2.7)  40.000 ms *\n", want: "2/3+0 0:30 0"},
		"the other address": {text: unixTrace + " 2  192.0.2.7  20.000 ms 192.0.2.8  90.000 ms  70.000 ms\n", options: Options{Host: "192.0.2.8"}, want: "2/2+0 0:80 0"},
		"two routers": {
			text:    unixTrace + " 2  a (192.0.2.5)  9.000 ms b (192.0.2.6)  90.000 ms *\n 3  game.test (192.0.2.7)  20.000 ms\n",
			options: Options{Host: "2"}, says: `hop 2 was answered by 2 hosts, and a link can replay only one: choose "a" or "b"`,
		},
		"networks' numbers": {text: unixTrace + " 2  a (192.0.2.5) [*]  9.000 ms\n 3  game.test (192.0.2.7) [AS64496/AS64497]  20.000 ms  40.000 ms\n", want: "2/2+0 0:30 0"},
		"stopped":           {text: unixTrace, says: "never answered"},
		"unreachable":       {text: unixTrace + " 2  game.test (192.0.2.7)  20.000 ms !H  20.000 ms !H *\n", says: "never answered"},
	},
	"tc": {
		"variables": {text: "IF=$1\nTC=\"sudo /sbin/tc\"\nexport MS=${2:-40}\n$TC qdisc del dev $IF root 2>/dev/null || true\n$TC qdisc add dev \"$IF\" root \\\n netem delay ${MS}ms # slow\n", want: "{delay=40ms}"},
		"tbf":       {text: add + "tbf rate 80kbit burst 1000 latency 1s\n", want: "{rate=80kbit overhead=14B bucket=1000B queue=11000B mtu=986B}"},
		"a while":   {text: "sleep 5\n" + add + "netem loss 1\nsleep 1m\ntc qdisc del dev eth0 root\n", want: "{events.0.from=5s events.0.until=1m5s events.0.loss=1%}"},
		"a test":    {text: add + "netem loss 1\nsleep 1\n./test\ntc qdisc del dev eth0 root\n", want: "{loss=1%}"},
		"a loop that ends on a change": {
			text: add + "netem delay 1ms\nwhile true; do sleep 5; " + change + "netem delay 9ms; sleep 5; " + change + "netem delay 5ms; done\n",
			want: "{delay=1ms events.0.from=5s events.0.until=10s events.0.delay=9ms events.1.from=10s events.1.every=10s events.1.for=5s events.1.delay=5ms " +
				"events.2.from=15s events.2.every=10s events.2.for=5s events.2.delay=9ms}",
		},
		"a change that the next lap undoes": {
			text: "while :; do " + change + "netem delay 1ms; sleep 5; " + change + "netem delay 9ms; done\n", want: "{delay=1ms}",
		},
		"a local variable": {text: "d=5ms\nf() { local d=9ms; }\nf\n" + add + "netem delay $d\n", want: "{delay=5ms}"},
		"a function in a loop": {
			text: "slow() { tc qdisc add dev lo root netem delay $1 || tc qdisc change dev lo root netem delay $1; }\nfor d in 1ms 2ms; do slow $d; sleep 0.5; done\n",
			want: "{delay=1ms events.0.from=500ms events.0.delay=2ms}",
		},
		"for ever": {
			text: add + "netem delay 1ms\nwhile true; do sleep 9; " + change + "netem delay 2ms; sleep 1; " + change + "netem delay 1ms; done\n",
			want: "{delay=1ms events.0.from=9s events.0.until=10s events.0.delay=2ms events.1.from=19s events.1.every=10s events.1.for=1s events.1.delay=2ms}",
		},
		"what a change keeps":     {text: add + "netem corrupt 1 loss 2\nsleep 1\n" + change + "netem delay 1ms\n", want: "{extra_loss=1% events.0.from=0s events.0.until=1s events.0.loss=2% events.1.from=1s events.1.delay=1ms}"},
		"ingress":                 {text: add + "netem delay 1ms\ntc qdisc add dev eth0 handle ffff: ingress\ntc qdisc add dev ifb0 root netem delay 2ms\n", want: "{up.delay=1ms down.delay=2ms}"},
		"a guard":                 {text: "[ $(id -u) = 0 ] || exit 1\nif [ -z \"$1\" ]; then echo usage; exit 1; fi\n" + add + "netem delay 1ms\n", want: "{delay=1ms}"},
		"a device":                {text: add + "netem delay 1ms\ntc qdisc add dev eth1 root netem delay 2ms\n", options: Options{Host: "eth1"}, want: "{delay=2ms}"},
		"two devices":             {text: add + "netem delay 1ms\ntc qdisc add dev eth1 root netem delay 2ms\n", says: "choose eth0 or eth1"},
		"an argument":             {text: "D=$1\n" + add + "netem delay $D\n", says: `file.txt:2: netem delay: expected a time such as 50ms, up to an hour, not "$1"`},
		"a command's output":      {text: add + "netem delay $(touch ran)\n", says: `not "$(…)"`},
		"a choice":                {text: "case $1 in\n on) " + add + "netem delay 1ms;;\nesac\n", says: "depends on what happens when the script runs"},
		"a changed variable":      {text: "D=1ms\nif [ $1 ]; then D=2ms; fi\n" + add + "netem delay $D\n", says: `not "$D"`},
		"a variable that is read": {text: "D=1ms\nread -r D\n" + add + "netem delay $D\n", says: `not "$D"`},
		"shifted arguments":       {text: "f() { shift; " + add + "netem delay $1; }\nf 1ms 2ms\n", says: `not "$1"`},
		"another file":            {text: "D=1ms\n[ -f rig.conf ] && . ./rig.conf\n" + add + "netem delay $D\n", want: "{delay=1ms}", says: `what ". ./rig.conf" brings in is not read`},
		"a link that goes down":   {text: add + "netem delay 1ms\nsleep 1\nip link set eth0 down\n", want: "{delay=1ms}", says: `what "ip" drops is left out`},
		"a firewall":              {text: add + "netem delay 1ms\nsudo iptables -A OUTPUT -j DROP\n", want: "{delay=1ms}", says: `what "iptables" drops is left out`},
		"alternatives":            {text: add + "netem delay 1ms\n" + add + "netem loss 1\n", says: "file.txt:2: this adds a qdisc where there is one"},
		"untimed steps":           {text: add + "netem delay 1ms\n./test\n" + change + "netem delay 2ms\n./test\n", says: `file.txt:2: there is no telling how long "./test" takes`},
		"htb":                     {text: add + "handle 1: htb default 1\n", says: "htb is not modelled"},
		"endless calls":           {text: "f() { f; f; }\nf\n" + add + "netem delay 1ms\n", says: "over the limit"},
	},
	"tc-show": {
		"with statistics": {
			text: "qdisc noqueue 0: dev lo root refcnt 2\nqdisc netem 1: dev eth0 root refcnt 2 limit 1000 delay 80.0ms loss gemodel p 1% r 10% 1-h 70% 1-k 0.1% seed 42\n Sent 0 bytes 0 pkt\n" +
				"qdisc tbf 2: dev eth0 parent 1:1 rate 1Mbit burst 4Kb lat 400ms \n",
			want: "{delay=80ms loss_model=gemodel 1% 10% 70% 0.1% rate=1Mbit overhead=14B bucket=4096B queue=54096B}",
		},
		"no netem":     {text: "qdisc fq_codel 0: dev eth0 root refcnt 2 limit 10240p\n", says: "no netem or tbf"},
		"listed again": {text: "qdisc netem 1: root delay 1ms\nqdisc netem 1: root delay 2ms\n", says: "file.txt:2: the qdisc is listed again"},
	},
	"unreal": {
		"among others":      {text: "[Core]\nPktLag=1\n+List=(A=1)\n[PacketSimulationSettings]\n;PktLag=2\nPktLagMin=30 ; PktLag=3\nPktLagMax=60\nPktOrder=0\nPktDup=5\n", want: "{delay=45ms jitter=15ms keep_order=true}", says: `no effect here from "pktdup"`},
		"a profile":         {text: "[PacketSimulationProfile.Bad]\nPktLag=100\nPktIncomingLagMin=20\nPktIncomingLoss=5\n[PacketSimulationProfile.Off]\n", options: Options{Host: "bad"}, want: "{up.delay=100ms down.delay=20ms down.loss=5%}"},
		"selected":          {text: "[PacketSimulationProfile.A]\nPktLag=1\n[PacketSimulationProfile.B]\nPktLag=2\n[PacketSimulationSettings]\nPktEmulationProfile=B\n", want: "{delay=2ms}"},
		"profiles":          {text: "[PacketSimulationProfile.A]\nPktLag=1\n[PacketSimulationProfile.B]\nPktLag=2\n", says: `choose "A" or "B"`},
		"commands":          {text: "Net PktDup=9\nNetEmulation.Off\nnet pktlag=100 PktLagVariance=10\nNetEmulation.PktLoss 5\n", want: "{delay=100ms jitter=10ms loss=5% keep_order=true}"},
		"each way in order": {text: "Net PktLagMin=10 PktLagMax=30 PktIncomingLagMin=20 PktIncomingLagMax=40\n", want: "{up.delay=20ms up.jitter=10ms up.keep_order=true down.delay=30ms down.jitter=10ms down.keep_order=true}"},
		"jitter reorders":   {text: "Net PktLagMin=10 PktJitter=20\n", want: "{delay=20ms jitter=10ms}"},
		"out of order":      {text: "Net PktOrder=1\n", says: "PktOrder is not modelled"},
		"a unit":            {text: "[PacketSimulationSettings]\nPktLag=100ms\n", says: "file.txt:2: PktLag: expected a whole number"},
	},
}

func TestTools(t *testing.T) {
	for format, examples := range tools {
		t.Run(format, func(t *testing.T) {
			checkAll(t, examples)
			for name, e := range examples {
				if r, err := load(t, "file.txt", e.text, e.options); err == nil && (r.Format != format || strings.Contains(fmt.Sprint(r.Warnings), "for the other")) {
					t.Errorf("%s is read as %s, with the warnings %q", name, r.Format, r.Warnings)
				}
			}
		})
	}
}

// The files are as Debian 12's tools wrote them on loopback, and the figures those of the tools' own summaries.
func TestRealOutput(t *testing.T) {
	const us = time.Microsecond
	for name, want := range map[string]struct {
		sent           int
		min, mean, max time.Duration
	}{
		"fping-c.txt": {3, 38, 42, 49}, "fping-DC.txt": {3, 42, 42, 43}, "fping-Q.txt": {25, 20, 36, 53}, "fping-qC.txt": {3, 33, 40, 50},
		"irtt.txt": {6, 83, 650, 3310}, "irtt.json": {6, 83, 651, 3314}, "irtt-q.txt": {6, 115, 148, 208}, "irtt-nots.txt": {3, 160, 193, 237},
		"mtr-o.txt": {3, 100, 100, 100}, "mtr-w.txt": {3, 100, 100, 100}, "mtr.json": {3, 61, 63, 64}, "mtr.csv": {3, 40, 40, 60}, "mtr-o.csv": {3, 40, 40, 50},
		"traceroute.txt": {3, 6, 13, 26},
	} {
		var options Options
		if name == "fping-DC.txt" {
			options.Host = "127.0.0.1"
		}
		r, err := Load(filepath.Join("testdata", name), options)
		if err != nil {
			t.Fatal(err)
		}
		f := r.Figures
		if !strings.HasPrefix(name, r.Format) || f.Sent != want.sent || f.Replies != want.sent || strings.Contains(fmt.Sprint(r.Warnings), "summary counts") ||
			f.Min.Round(us) != want.min*us || f.Mean.Round(us) != want.mean*us || f.Max.Round(us) != want.max*us {
			t.Errorf("%s is read as %s: %+v, with the warnings %q", name, r.Format, f, r.Warnings)
		}
	}
}

func TestACompressedFileIsRead(t *testing.T) {
	var zipped bytes.Buffer
	e, w := tools["irtt"]["json"], gzip.NewWriter(&zipped)
	fmt.Fprint(w, e.text)
	w.Close()
	e.text = zipped.String()
	e.check(t, "irtt.json.gz")
}

func TestFormatsWithNoRoundTripsAreRefusedByName(t *testing.T) {
	recorded := func(name string) string {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	checkAll(t, map[string]example{
		"iperf":      {text: recorded("iperf.txt"), says: `iperf's output, which measures throughput and has no round trips: record "ping`},
		"iperf json": {text: "{\n\t\"start\":\t{\n\t\t\"version\":\t\"iperf 3.12\",\n\t\t\"x\": 1}}", says: "iperf3's JSON"},
		"mtr raw":    {text: recorded("mtr-raw.txt"), says: "mtr's raw output"},
		"pcap":       {text: "\xd4\xc3\xb2\xa1\x02\x00\x04\x00" + strings.Repeat("\x00", 16), says: "packet capture"},
		"pcapng":     {text: "\x0a\x0d\x0d\x0a\x1c\x00\x00\x00\x4d\x3c\x2b\x1a", says: "packet capture"},
		"tcpdump":    {text: "12:00:00.000001 IP 192.0.2.1.5000 > 192.0.2.7.7777: UDP, length 32\n", says: "tcpdump"},
		"wireshark":  {text: "\"No.\",\"Time\",\"Source\",\"Destination\",\"Protocol\",\"Length\"\n\"1\",\"0.0\",\"a\",\"b\",\"UDP\",\"74\"\n", says: "Wireshark"},
	})
}

func TestWhatDescribesNoNetworkIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"go":           "package main\n\nconst delay = 50\n\nfunc main() {\n\tseq := 1\n\tx = 80\n\ty = 90\n}\n",
		"python":       "import os\nseq = 1\nttl = 64\nos.system(\"tc qdisc add dev eth0 root netem delay 80ms\")\n",
		"c array":      "int primes[] = {\n2,\n3,\n5,\n7,\n11,\n};\n",
		"shell":        "#!/bin/sh\nsleep 10\nping -c 4 192.0.2.1\nsleep 20\nexit 0\n",
		"readme":       "# Game\n\nLow latency play.\n\n1. Install 2 packages\n2. Wait 30 seconds\n\n| Players | Price |\n| --- | --- |\n| 4 | 10 |\n| 8 | 15 |\n",
		"a guide":      "Slow it down:\n\n```sh\ntc qdisc add dev eth0 root netem delay 80ms\n```\n",
		"changelog":    "Version 3\nFixed 12 bugs\nVersion 2\nFixed 7 bugs\nVersion 1\n",
		"yaml":         "port: 8080\ntimeout: 30\nworkers: 4\nlatency: 20\n",
		"ini":          "[server]\nport = 7777\nplayers = 16\n",
		"json":         "[\n20,\n31,\n25\n]\n",
		"access log":   "192.0.2.1 - - [09/Mar/2025:12:00:00 +0000] \"GET / HTTP/1.1\" 200 512\n192.0.2.1 - - [09/Mar/2025:12:00:01 +0000] \"GET /a HTTP/1.1\" 200 87\n",
		"service log":  "12:00:00 INFO request from 192.0.2.1: took=45ms\n12:00:01 INFO request from 192.0.2.1: took=52ms\n",
		"frame log":    "frame seq=1 time=16ms\nframe seq=2 time=17ms\n",
		"timings":      "12:00:00 compile 450 ms\n12:00:01 link 120 ms\n12:00:02 test 900 ms\n",
		"vmstat":       " r  b   swpd   free\n 1  0      0 812344\n 2  0      0 812100\n 0  0      0 812900\n",
		"prices":       "date,price\n2025-03-01,31.5\n2025-03-02,29\n2025-03-03,33\n",
		"one column":   "temperature\n21.5\n22\n20.5\n",
		"flights":      "flight,dep_delay\n1545,2\n1714,40\n1141,12\n",
		"frame times":  "frame,time_ms\n1,16.6\n2,17.1\n3,15.9\n",
		"disks":        "time,disk_latency_ms\n1,4\n2,9\n3,5\n",
		"only jitter":  "seq,ping_jitter_ms\n1,4\n2,9\n3,5\n",
		"scores":       "ann 31\nbob 20\ncy 25\n",
		"a matrix":     "5,1,9\n2,8,3\n7,4,6\n1,9,2\n",
		"a count":      "1\n2\n3\n4\n5\n",
		"a process id": "1234\n",
		"load":         "load : 0.52 0.61 0.70\n",
	} {
		if r, err := load(t, "file.txt", text, Options{}); err == nil {
			t.Errorf("%s is read as %s: %s", name, r.Format, digest(r))
		}
	}
}
