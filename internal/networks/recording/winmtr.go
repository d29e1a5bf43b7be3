package recording

import (
	"regexp"
	"strings"
)

var (
	winMTRHeading = newMark("Avrg", `Sent\W+Recv\W+Best\W+Avrg|Recv</td>\s*<td>Best</td>`)
	// winMTRRow has the host, the loss, and then Sent, Recv, Best, Avrg, Wrst and Last.
	winMTRRow = regexp.MustCompile(`^\|\s*(.*?)\s*-\s*\d+\s*\|` + strings.Repeat(`\s*(\d{1,9})\s*\|`, 5) + `\s*\d+\s*\|?$`)
	// winMTRStart is how a row begins, even if the rest is cut off or wrapped.
	winMTRStart = regexp.MustCompile(`^\|.*\S\s*-\s+\d|^\|\s*[\w:]+[.:]`)
	htmlRow     = regexp.MustCompile(`^<tr>\s*<td>([^<]*)</td>\s*<td>(\d.*)</td>\s*</tr>$`)
	htmlGap     = regexp.MustCompile(`</td>\s*<td>`)
)

func isWinMTR(in *input) bool { return winMTRHeading.in(in.text) }

func (r *Recording) readWinMTR(in *input) error {
	var all routes
	number := 0
	for l := range lines(in.text) {
		text := l.text
		if m := htmlRow.FindStringSubmatch(text); m != nil {
			text = "|" + m[1] + " - " + htmlGap.ReplaceAllString(m[2], "|")
		}
		switch m := winMTRRow.FindStringSubmatch(text); {
		case winMTRHeading.match(text) != nil:
			number = 0
		case m != nil:
			number++
			h := hop{number: number, summary: summary{sent: int(atoi(m[2])), received: int(atoi(m[3]))}.withTimes(m[4], m[5], m[6], "")}
			if h.received > 0 {
				h.names = hopNames(m[1])
			}
			all.add(h, nil)
		case winMTRStart.MatchString(text):
			return atLine(l.number, "the hop lacks some of WinMTR's figures: export them again, with no line cut or wrapped")
		}
	}
	return r.fromRoutes(all, in)
}
