package recording

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

const (
	linuxHeader   = "PING game.test (192.0.2.7) 56(84) bytes of data.\n"
	windowsHeader = "\nPinging game.test [192.0.2.7] with 32 bytes of data:\n"
	otherHost     = "PING router (192.0.2.1) 56(84) bytes of data.\n64 bytes from 192.0.2.1: icmp_seq=1 ttl=64 time=1.00 ms\n"
	windowsLost   = "Request timed out.\n"
)

func reply(seq int, rtt string) string {
	return fmt.Sprintf("64 bytes from 192.0.2.7: icmp_seq=%d ttl=57 time=%s ms\n", seq, rtt)
}

func windowsReply(rtt int) string {
	return fmt.Sprintf("Reply from 192.0.2.7: bytes=32 time=%dms TTL=57\n", rtt)
}

func linuxSummary(sent, received int) string {
	return fmt.Sprintf("\n--- game.test ping statistics ---\n%d packets transmitted, %d received, 10%% packet loss, time 9ms\n", sent, received)
}

func windowsSummary(sent, received int) string {
	return fmt.Sprintf("\nPing statistics for 192.0.2.7:\n    Packets: Sent = %d, Received = %d, Lost = %d (10%% loss),\n", sent, received, sent-received) +
		"Approximate round trip times in milli-seconds:\n    Minimum = 20ms, Maximum = 40ms, Average = 30ms\n"
}

var pings = map[string]example{
	"linux":                 {text: linuxHeader + reply(1, "20.5") + reply(2, "30"), want: "2/2+0 0:20.5 1:30 2", says: "too coarse"},
	"interval":              {text: reply(1, "20") + reply(2, "30"), options: Options{Interval: 20 * ms}, want: "2/2+0 0:20 0.02:30 0.04"},
	"outage":                {text: reply(1, "20") + reply(4, "30"), want: "2/4+0 0:20 1:x 3:30 4", says: "1 outage"},
	"isolated":              {text: reply(1, "20") + reply(3, "30"), want: "2/3+0 0:20 2:30 3", says: "1 isolated time-out"},
	"lost first":            {text: linuxHeader + reply(3, "20") + reply(4, "30"), want: "2/2+0 0:20 1:30 2", says: "left out 2 probes before the first line"},
	"lost first, summed up": {text: linuxHeader + reply(3, "20") + reply(4, "30") + linuxSummary(4, 2), want: "2/4+0 0:x 2:20 3:30 4"},
	"lost at both ends":     {text: linuxHeader + reply(2, "20") + reply(3, "30") + linuxSummary(4, 2), want: "2/4+0 0:30 1:20 2:30 4"},
	"lost last":             {text: linuxHeader + reply(1, "20") + linuxSummary(3, 1), want: "1/3+0 0:20 1:x 3"},
	"an excerpt":            {text: reply(700, "20") + reply(701, "30"), want: "2/2+0 0:20 1:30 2"},
	"a tail":                {text: reply(9, "20") + reply(10, "30") + linuxSummary(10, 10), want: "2/2+0 0:20 1:30 2", says: "8 probes more"},
	"late answer":           {text: reply(1, "20") + "no answer yet for icmp_seq=2\n" + reply(3, "30") + reply(2, "1500"), want: "3/3+0 0:20 1:1500 2:30 3"},
	"duplicates":            {text: reply(1, "20") + reply(2, "30") + strings.TrimSpace(reply(1, "1200")) + " (DUP!)\n" + reply(2, "99"), want: "2/2+2 0:20 1:30 2"},
	"wraps":                 {text: reply(65535, "20") + reply(0, "30") + reply(1, "40"), want: "3/3+0 0:20 1:30 2:40 3"},
	"two runs":              {text: linuxHeader + reply(1, "20") + linuxSummary(1, 1) + linuxHeader + reply(1, "30") + linuxSummary(1, 1), want: "2/2+0 0:20 1:30 2"},
	"a loop with a dead run": {
		text: linuxHeader + reply(1, "20") + linuxSummary(1, 1) + linuxHeader + linuxSummary(2, 0) + linuxHeader + reply(1, "30") + linuxSummary(1, 1),
		want: "2/4+0 0:20 1:x 3:30 4",
	},
	"a loop through grep": {text: reply(1, "20") + reply(1, "30") + reply(1, "40"), want: "3/3+0 0:20 1:30 2:40 3"},
	"unreachable":         {text: reply(1, "20") + "From 192.0.2.1 icmp_seq=2 Destination Host Unreachable\n" + reply(3, "30"), want: "2/3+0 0:20 2:30 3"},
	"busybox":             {text: "PING game.test (192.0.2.7): 56 data bytes\n64 bytes from 192.0.2.7: seq=0 ttl=57 time=1.250 ms\n", want: "1/1+0 0:1.25 1"},
	"macos":               {text: "Request timeout for icmp_seq 0\nRequest timeout for icmp_seq 1\n" + reply(0, "2100") + reply(2, "30"), want: "2/3+0 0:2100 2:30 3"},
	"german linux":        {text: "64 Bytes von 2001:db8::7: icmp_seq=1 ttl=57 Zeit=20,5 ms\n", want: "1/1+0 0:20.5 1"},
	"russian linux":       {text: "64 байта от 192.0.2.7: icmp_seq=1 ttl=57 время=20,5 мс\n", want: "1/1+0 0:20.5 1"},
	"no-break space":      {text: "64 octets de 192.0.2.7\u00a0: icmp_seq=1 ttl=57 temps=20,5\u00a0ms\n", want: "1/1+0 0:20.5 1"},
	"coloured":            {text: "64 bytes from 192.0.2.7: icmp_seq=\x1b[33m1\x1b[0m ttl=57 time=\x1b[32m20\x1b[0m ms\n", want: "1/1+0 0:20 1"},
	"stamped on arrival": {
		text: "[1700000000.020] " + reply(1, "20") + "[1700000000.430] " + reply(3, "30") + "[1700000000.700] " + reply(2, "500"),
		want: "3/3+0 0:20 0.2:500 0.4:30 0.6",
	},
	"midnight": {text: "23:59:58 " + reply(1, "20") + "00:00:00 " + reply(2, "30"), want: "2/2+0 0:20 2:30 4"},

	"windows":        {text: windowsHeader + windowsLost + windowsLost + windowsReply(20) + windowsSummary(3, 1), want: "1/3+0 0:x 2:20 3"},
	"windows errors": {text: windowsReply(20) + "Reply from 192.0.2.1: Destination host unreachable.\nGeneral failure.\nPING: transmit failed. General failure. \n" + windowsReply(30), want: "2/5+0 0:20 1:x 4:30 5"},
	"windows ipv6":   {text: "Reply from 2001:db8::7: time<1ms\nReply from 2001:db8::7: time=3ms\n", want: "2/2+0 0:0 1:3 2"},
	"console": {
		text: "Microsoft Windows [Version 10.0.1]\n(c) Microsoft Corporation. All rights reserved.\n\nC:\\>ping -t game.test\n" +
			windowsHeader + windowsReply(20) + windowsSummary(1, 1) + "Control-C\n^C\nC:\\>\nIt lags every evening.\n",
		want: "1/1+0 0:20 1",
	},
	"control-break":                        {text: windowsHeader + windowsReply(20) + windowsSummary(1, 1) + "Control-Break\n" + windowsLost + windowsLost + windowsReply(30) + windowsSummary(4, 2), want: "2/4+0 0:20 1:x 3:30 4"},
	"control-break, and no reply after it": {text: windowsHeader + windowsReply(20) + windowsSummary(1, 1) + "Control-Break\n" + windowsLost + windowsLost + windowsSummary(3, 1), want: "1/3+0 0:20 1:x 3"},
	"a spaced bound":                       {text: "Odpověď od 192.0.2.7: bajty=32 čas < 1ms TTL=57\n" + windowsReply(4), want: "2/2+0 0:0 1:4 2"},
	"wrapped counts":                       {text: "Pacchetti: Trasmessi = 40, Ricevuti = 39, \n Persi = 1 (2% persi),\n Minimo = 20ms, Massimo =  40ms, Medio =  25ms\n", want: "39/40+0 0:25 0"},
	"a reply with no time":                 {text: windowsReply(20) + "Reply from 192.0.2.7: bytes=32 time=ms TTL=57\n", says: "file.txt:2: the line is cut short or damaged"},
	"no ttl":                               {text: "64 bytes from 192.0.2.7: seq=1 time=20 ms\n64 bytes from 192.0.2.7: icmp_seq=2. time=30 ms\n", want: "2/2+0 0:20 1:30 2"},
	"a remark above":                       {text: "Here is my ping.\n" + windowsHeader + windowsReply(20), want: "1/1+0 0:20 1"},
	"stamped time-outs": {
		text: "10:00:00 " + windowsReply(20) + "10:00:01 " + windowsReply(21) + "10:00:06 " + windowsLost + "10:00:11 " + windowsLost + "10:00:12 " + windowsReply(30),
		want: "3/5+0 0:20 1:21 2:x 12:30 13",
	},

	"summary only":         {text: linuxHeader + linuxSummary(100, 81) + "rtt min/avg/max/mdev = 20.000/30.000/90.000/2.000 ms\n", want: "81/100+0 0:30 0", says: "only ping's summary"},
	"windows summary only": {text: windowsSummary(10, 9), want: "9/10+0 0:30 0", says: "only ping's summary"},
	"several summaries": {
		text: linuxSummary(4, 3) + "rtt min/avg/max = 20/20/20 ms\n" + linuxSummary(2, 0) + linuxSummary(1, 1) + "rtt min/avg/max = 60/60/60 ms\n",
		want: "4/7+0 0:30 0",
	},
	"two hosts":              {text: linuxHeader + reply(1, "20") + otherHost, says: `it has 2 hosts, and a link can replay only one: choose "game.test" or "router"`},
	"two hosts at once":      {text: linuxHeader + otherHost + reply(1, "20") + otherHost[strings.Index(otherHost, "64"):] + reply(2, "30"), options: Options{Host: "192.0.2.7"}, want: "2/2+0 0:20 1:30 2"},
	"two hosts through grep": {text: reply(1, "20") + otherHost[strings.Index(otherHost, "64"):], says: "2 hosts"},
	"two hosts on windows": {
		text:    windowsHeader + windowsReply(20) + windowsSummary(1, 1) + "Pinging 192.0.2.1 with 32 bytes of data:\n" + windowsLost + windowsLost,
		options: Options{Host: "GAME.test"}, want: "1/1+0 0:20 1",
	},
	"no such host":       {text: linuxHeader + reply(1, "20"), options: Options{Host: "other"}, says: `there is no host "other": choose "game.test"`},
	"a summary of fewer": {text: linuxHeader + reply(1, "20") + reply(2, "30") + linuxSummary(2, 1), want: "2/2+0 0:20 1:30 2", says: "counts 1 of 2 probes as answered, and its lines 2 of 2"},
	"windows, of more":   {text: windowsHeader + windowsReply(20) + windowsLost + windowsSummary(2, 2), want: "1/2+0 0:20 2", says: "counts 2 of 2 probes as answered, and its lines 1 of 2"},
	"windows summaries":  {text: windowsSummary(10, 9) + windowsSummary(10, 10), want: "19/20+0 0:30 0"},
	"microseconds":       {text: "seq=1 rtt=850µs\n", want: "1/1+0 0:0.85 1"},
	"then a trace":       {text: windowsHeader + windowsReply(20) + tracert, want: "1/1+0 0:20 1", says: "format: traceroute"},
	"after a trace":      {text: tracert + windowsHeader + windowsReply(20), want: "1/1+0 0:20 1"},
	"impossible summary": {text: linuxSummary(9, 9) + "rtt min/avg/max = 20/90/30 ms\n", says: "the mean is not between"},
	"all lost":           {text: linuxHeader + linuxSummary(5, 0), says: "no reply to any of its 5 probes"},
	"windows all lost":   {text: windowsHeader + windowsLost + windowsLost, says: "no reply to any of its 2 probes"},
	"all lost twice":     {text: strings.Repeat("Ping 192.0.2.7 mit 32 Bytes Daten:\nAllgemeiner Fehler.\nAllgemeiner Fehler.\n", 2), says: "no reply"},
	"only time-outs":     {text: windowsLost + windowsLost, says: "no reply"},
	"nothing sent":       {text: linuxHeader + "ping: permission denied\n", says: "ping sent nothing"},
	"a column":           {text: reply(1, "20"), options: Options{Column: "time"}, says: "are for tables"},
	"endless loss":       {text: reply(1, "20") + linuxSummary(99_999_999, 1), says: "over the limit"},
}

func TestPings(t *testing.T) { checkAll(t, pings) }

func TestLinesMayHaveADateInFront(t *testing.T) {
	start := time.Date(2025, 3, 9, 12, 59, 58, 0, time.UTC)
	for _, layout := range []string{
		time.DateTime + " ", time.RFC3339 + " ", time.UnixDate + ": ", time.UnixDate + " ", time.ANSIC + " ", time.Stamp + " ", time.RFC1123Z + " ",
		"[2006-01-02 15:04:05] ", "2006-01-02T15:04:05-07:00\t", "1/2/2006 3:04:05 PM - ", "02.01.2006 15:04:05 - ", "Mon 01/02/2006 15:04:05.00 ",
		"2006/01/02 15:04:05: ", "15:04:05,00 ", "Mon 02 Jan 2006 03:04:05 PM MST: ", "Monday, January 2, 2006 3:04:05 PM ", "2006-01-02_15:04:05|",
		"Monday, September 02, 2006 3:04:05 PM: ", "20060102-15:04:05 ", "2006年1月2日 15:04:05 ",
	} {
		at := func(seconds time.Duration) string { return start.Add(seconds * time.Second).Format(layout) }
		for name, text := range map[string]string{
			"linux":   at(0) + linuxHeader + at(0) + reply(1, "20") + at(2) + reply(2, "20") + at(8) + reply(5, "20"),
			"windows": at(0) + windowsHeader[1:] + at(0) + windowsReply(20) + at(2) + windowsReply(20) + at(4) + windowsLost + at(6) + windowsLost + at(8) + windowsReply(20),
		} {
			t.Run(name+" "+layout, func(t *testing.T) { example{text: text, want: "3/5+0 0:20 4:x 8:20 10"}.check(t, "ping.txt") })
		}
	}
}

func TestWindowsInAnyLanguageAndEncoding(t *testing.T) {
	for _, l := range []struct {
		name, heading, reply, lost, counts string
		pages                              []encoding.Encoding
	}{
		{"de", "Ping wird ausgeführt für 192.0.2.7 mit 32 Bytes Daten:", "Antwort von 192.0.2.7: Bytes=32 Zeit=%dms TTL=57", "Zeitüberschreitung der Anforderung.",
			"Pakete: Gesendet = 4, Empfangen = 2, Verloren = 2\n    (50% Verlust),", []encoding.Encoding{charmap.CodePage850, charmap.Windows1252}},
		{"fr", "Envoi d'une requête 'Ping'  192.0.2.7 avec 32 octets de données\u00a0:", "Réponse de 192.0.2.7\u00a0: octets=32 temps=%d ms TTL=57", "Délai d'attente de la demande dépassé.",
			"Paquets\u00a0: envoyés = 4, reçus = 2, perdus = 2 (perte 50%),", []encoding.Encoding{charmap.CodePage850}},
		{"es", "Haciendo ping a 192.0.2.7 con 32 bytes de datos:", "Respuesta desde 192.0.2.7: bytes=32 tiempo=%dms TTL=57", "Tiempo de espera agotado para esta solicitud.",
			"Paquetes: enviados = 4, recibidos = 2, perdidos = 2\n    (50% perdidos),", []encoding.Encoding{charmap.CodePage850}},
		{"pl", "Badanie 192.0.2.7 z 32 bajtami danych:", "Odpowiedź z 192.0.2.7: bajtów=32 czas=%d ms TTL=57", "Upłynął limit czasu żądania.",
			"Pakiety: Wysłane = 4, Odebrane = 2, Utracone = 2\n             (50% straty),", []encoding.Encoding{charmap.CodePage852}},
		{"ru", "Обмен пакетами с 192.0.2.7 по с 32 байтами данных:", "Ответ от 192.0.2.7: число байт=32 время=%dмс TTL=57", "Превышен интервал ожидания для запроса.",
			"Пакетов: отправлено = 4, получено = 2, потеряно = 2\n    (50% потерь)", []encoding.Encoding{charmap.CodePage866, charmap.Windows1251}},
		{"ja", "192.0.2.7 に ping を送信しています 32 バイトのデータ:", "192.0.2.7 からの応答: バイト数 =32 時間 =%dms TTL=57", "要求がタイムアウトしました。",
			"パケット数: 送信 = 4、受信 = 2、損失 = 2 (50% の損失)、", []encoding.Encoding{japanese.ShiftJIS}},
		{"zh", "正在 Ping 192.0.2.7 具有 32 字节的数据:", "来自 192.0.2.7 的回复: 字节=32 时间=%dms TTL=57", "请求超时。",
			"数据包: 已发送 = 4，已接收 = 2，丢失 = 2 (50% 丢失)，", []encoding.Encoding{simplifiedchinese.GBK}},
		{"tw", "Ping 192.0.2.7 (使用 32 位元組的資料):", "回覆自 192.0.2.7: 位元組=32 時間=%dms TTL=57", "要求等候逾時。",
			"封包: 已傳送 = 4，已收到 = 2, 已遺失 = 2 (50% 遺失)，", []encoding.Encoding{traditionalchinese.Big5}},
		{"ko", "Ping 192.0.2.7 32바이트 데이터 사용:", "192.0.2.7의 응답: 바이트=32 시간=%dms TTL=57", "요청 시간이 만료되었습니다.",
			"패킷: 보냄 = 4, 받음 = 2, 손실 = 2 (50% 손실),", []encoding.Encoding{korean.EUCKR}},
	} {
		lines := []string{"", l.heading, fmt.Sprintf(l.reply, 20), l.lost, l.lost, fmt.Sprintf(l.reply, 30), ""}
		for _, page := range append(l.pages, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)) {
			for _, ending := range []string{"", "\nPing 192.0.2.7:\n    " + l.counts + "\n"} {
				text, err := page.NewEncoder().String(strings.ReplaceAll(strings.Join(lines, "\n")+ending, "\n", "\r\n"))
				if err != nil {
					t.Fatal(l.name, err)
				}
				t.Run(fmt.Sprint(l.name, " ", page), func(t *testing.T) { example{text: text, want: "2/4+0 0:20 1:x 3:30 4"}.check(t, "ping.txt") })
			}
		}
	}
}

func TestLossEachWayGivesTheRoundTripsLoss(t *testing.T) {
	var text strings.Builder
	for seq := 1; seq <= 100; seq++ {
		if seq%5 != 0 || seq == 100 {
			text.WriteString(reply(seq, "20"))
		}
	}
	for _, text := range []string{text.String(), pings["summary only"].text} {
		// 19% of round trips are lost.
		if r, err := load(t, "ping.txt", text, Options{}); err != nil || math.Abs(r.RoundTrips.Loss[0]-0.1) > 1e-9 {
			t.Errorf("got %+v, %v; want 10%% each way", r, err)
		}
	}
}
