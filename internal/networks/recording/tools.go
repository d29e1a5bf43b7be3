package recording

// Parts of the patterns below.
const (
	anAddress = `(?:\d{1,3}(?:\.\d{1,3}){3}|[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:.]*[[:xdigit:]])`
	aDecimal  = `\d+(?:[.,]\d+)?`
	aDuration = `-?\d\S*s`
	// pingTime may have "ms" in any script. Below a bound it is 0, as in Windows' own summary.
	pingTime = `(?:< *\d+|= *(?P<rtt>` + aDecimal + `))\.?\W??(?P<unit>ms|[µμ]s|[^\x00-\x7f]|\?)`
	// closingTimes is in the summaries of psping and tcping.
	closingTimes = `^Minimum ?= (?P<min>` + aDecimal + `) ?ms, Maximum ?= (?P<max>` + aDecimal + `) ?ms, Average ?= (?P<mean>` + aDecimal + `) ?ms`

	irttTimes  = `\s+(?P<min>\S+)\s+(?P<mean>\S+)\s+(?:\S+\s+)?(?P<max>\S+)\s+(?P<deviation>\S+)$`
	fpingHost  = `^(?P<host>\S+)(?: \((?P<address>\S+)\))?\s+: `
	fpingTime  = `(?:-|\d{3,}|\d+\.\d+)`
	tcpingTime = `.*time=(?P<rtt>` + aDecimal + ` ?(?:ms|s|µs))`
	tcpingHost = `^Connected to (?P<target>\S+?):? `
)

const connectTimes = "its round trips are the times that TCP took to connect, so one that is 1s or 3s late was lost and sent again"

// Ping is translated, and a code page may have turned its words to nonsense.
// So its lines are known by their shape: numbers after "=", and punctuation.
var unixPing = tool{firstNumber: 1, rules: []rule{
	tells("icmp_", `^(?P<from>.*)icmp_(?:seq|req)=(?P<seq>\d+)\b.*`+pingTime, (*scanner).reply),
	tells("seq=", `^(?P<from>.*)\bseq=(?P<seq>\d+) (?:ttl|hlim)=.*`+pingTime, (*scanner).reply),
	tells("seq=", `^(?P<from>.*(?: bytes from |\bttl=).*)\bseq=(?P<seq>\d+) .*`+pingTime, (*scanner).reply),
	tells("seq=", `\bseq=(?P<seq>\d+) (?:rtt|ping)`+pingTime+`\S*$`, (*scanner).reply),
	has("icmp_", `icmp_(?:seq|req)[= ](?P<seq>\d+)`, (*scanner).lost),
	has("PING6(", `^PING(?P<zero>6)\(.*--> (?P<host>\S+)`, (*scanner).heading),
	has("PING ", `^PING (?P<host>[^\s(]+) ?\((?:\S+ \()?(?P<address>`+anAddress+`)\S*?\)+(?P<zero>:)?`, (*scanner).heading),
	has("--- ", `^(?:\^C)?--- (?P<known>\S+) `, nil),
	has("transmitted", `\b(?P<sent>\d{1,9}) packets transmitted, (?P<received>\d{1,9}) `, (*scanner).figures),
	tells(" = ", `^[^=]*\D/\S+ = (?P<min>[\d.,]+)/(?P<mean>[\d.,]+)/(?P<max>[\d.,]*\d)(?:/(?P<deviation>[\d.,]*\d))? ?(?:ms|[^\x00-\x7f]|$)`, (*scanner).figures),
	{mark: newMark("%", `^\D*(?P<sent>\d{1,9})\D+(?P<received>\d{1,9})\D.*%`), do: (*scanner).translatedCounts, anywhere: true},
}}

var windowsPing = tool{rules: []rule{
	tells("TTL=", `^(?P<from>[^=<]*`+anAddress+`[^=<]*).*`+pingTime+`\S* +TTL=\d`, (*scanner).listedReply),
	tells(": ", `^(?P<from>Reply from \S+: .*|[^=<]*:[[:xdigit:]]*:[^=<]*: [^=<]*)`+pingTime+`\S*$`, (*scanner).listedReply),
	has("TTL=", anAddress+`.* TTL=\d`, (*scanner).damaged),
	has(" = ", `^[^=]*:[^=]* = (?P<sent>\d{1,9})[^=\d][^=]* = (?P<received>\d{1,9})(?:,$|[^=\d][^=]* = \d)`, (*scanner).figures),
	tells(" = ", `^[^=]* = +(?P<min>\d+) ?[^\d.,][^=]* = +(?P<max>\d+)[^=]* = +(?P<mean>\d+) ?(?:ms|[^\x00-\x7f]|\?)`, (*scanner).figures),
	has(" ", `(?:(?P<host>\S+) \[)?(?P<address>`+anAddress+`).* \(?\d+\D*[:：]$`, (*scanner).heading),
	has(" ", `^\d+ .*?(?:(?P<host>\S+) \[)?(?P<address>`+anAddress+`)\D*[:：]$`, (*scanner).heading),
	{mark: mark{"", tracertHop}, do: (*scanner).interruption, anywhere: true},
	sentence,
}}

var fping = tool{rules: []rule{
	tells(" : [", fpingHost+`\[(?P<seq>\d{1,9})\], \d+ bytes, (?P<rtt>[\d.]+) ms`, (*scanner).reply),
	tells(" : [", fpingHost+`\[(?P<seq>\d{1,9})\], timed out`, (*scanner).lost),
	has(" : [", fpingHost+`\[`, (*scanner).damaged),
	has(" : duplicate", fpingHost+`duplicate for \[`, (*scanner).duplicate),
	tells("xmt/rcv/", fpingHost+`xmt/rcv/%\w+ = (?P<sent>\d{1,9})/(?P<received>\d{1,9})/\S+(?:.* min/avg/max = (?P<min>[\d.]+)/(?P<mean>[\d.]+)/(?P<max>[\d.]+))?`, (*scanner).fpingFigures),
	tells(" : ", `^(?P<host>`+anAddress+`|localhost|\S+\.[a-z]{2,})(?: \((?P<address>\S+)\))?\s+:(?P<list>(?: +`+fpingTime+`){2,})$`, (*scanner).fpingList),
	has(" : ", fpingHost+`(?P<list>(?: *`+fpingTime+`)+)$`, (*scanner).fpingList),
}}

var psping = tool{rules: []rule{
	tells("warmup", `(?:iterations \(warmup |seconds \()(?P<warmups>\d{1,9})(?: warmup pings)?\)`, (*scanner).heading),
	has(" ", `^(?:Pinging (?P<host>\S+) with|TCP connect to (?P<target>\S+):$)`, nil),
	tells("Reply from ", `^Reply from (?P<host>\S+): (?P<rtt>\d+[.,]\d+) ?ms$`, (*scanner).listedReply),
	has("Connecting to ", `^Connecting to (?P<target>\S+:\d+) \(warmup\)`, (*scanner).interruption),
	tells("Connecting to ", `^Connecting to (?P<target>\S+:\d+):(?: from \S+:)?\s*(?P<rtt>[\d.,]+) ?ms$`, (*scanner).connection),
	has("Connecting to ", `^Connecting to (?P<target>\S+:\d+):`, (*scanner).connection),
	has("Sent = ", `^Sent = (?P<sent>\d{1,9}), Received = (?P<received>\d{1,9})`, (*scanner).figures),
	has("Minimum", closingTimes, (*scanner).figures),
	sentence,
}}

// Several programs are called tcping. The time that a failure took is no round trip.
var tcping = tool{firstNumber: 1, rules: []rule{
	tells("Probing ", `Probing (?P<target>\S+)/tcp - (?:\w+ is open`+tcpingTime+`)?`, (*scanner).connection),
	tells("Connected to ", tcpingHost+`(?:via TCP: tcp_)?seq=(?P<seq>\d{1,9})(?:`+tcpingTime+`)?`, (*scanner).connection),
	tells("Connected to ", tcpingHost+tcpingTime+` protocol=TCP`, (*scanner).connection),
	tells(" on port ", `^Reply from (?P<host>\S+) .*(?i:tcp_conn)=`+tcpingTime, (*scanner).connection),
	tells(" on port ", `^No reply from (?P<host>\S+) .*(?i:tcp_conn)=`, (*scanner).connection),
	tells("Ping tcp://", `^Ping tcp://(?P<target>[^\s(]+)(?:\S* (?:- )?(?i:connected) - `+tcpingTime+`)?`, (*scanner).connection),
	has("onnection ", `^(?i:connection (?:timed out|refused|failed))`, (*scanner).connection),
	has(" successful", `^(?P<received>\d{1,9}) successful, (?P<failed>\d{1,9}) failed`, (*scanner).figures),
	has(" transmitted", `^(?P<sent>\d{1,9}) (?:probes|packets) transmitted\D.*?(?P<received>\d{1,9}) received`, (*scanner).figures),
	has("Attempted", `^Attempted = (?P<sent>\d{1,9}), Connected = (?P<received>\d{1,9})`, (*scanner).figures),
	has("Minimum", closingTimes, (*scanner).figures),
}}

var irttText = tool{rules: []rule{
	tells("ipdv=", `^seq=(?P<seq>\d{1,9}) rtt=(?P<rtt>`+aDuration+`)(?: rd=(?P<down>`+aDuration+`))?(?: sd=(?P<up>`+aDuration+`))? ipdv=`, (*scanner).reply),
	has("seq=", `^DUP! seq=`, (*scanner).duplicate),
	has("seq=", `^seq=`, (*scanner).damaged),
	has("[Connecting]", `^\[Connecting\] connecting to (?P<target>\S+)`, (*scanner).heading),
	has("RTT", `^RTT`+irttTimes, (*scanner).figures),
	has(" delay", `^(?:send|(?P<down>receive)) delay`+irttTimes, (*scanner).irttDelay),
	has("duration:", `^duration: (?P<length>\S+) \(wait (?P<wait>\S+)\)`, (*scanner).irttDuration),
	tells("packets sent/received:", `^packets sent/received: (?P<sent>\d{1,9})/(?P<received>\d{1,9}) `, (*scanner).figures),
	has("server packets received:", `^server packets received: (?P<arrived>\d{1,9})/`, (*scanner).irttArrivals),
}}

// sentence is how Windows reports a lost probe, in any language.
var sentence = rule{mark: newMark("", `^[^#]`), do: (*scanner).sentence, anywhere: true}
