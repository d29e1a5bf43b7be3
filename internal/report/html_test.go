package report

import (
	"fmt"
	"html"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
)

func TestAPageHasEveryPartAndKeepsNamesAsText(t *testing.T) {
	const name = `</script><b>&"|=1+1`
	run := failing()
	run.Groups[1], run.Phases[0].Name, run.Rules = name, name, []string{"rtt{group=" + name + "}.max < 1ms"}
	r := run.Result(t)
	r.Events = []result.Span{{Name: name, From: time.Second, Until: 2 * time.Second}}
	text := rendered(t, r, "report.html")
	if strings.Contains(text, "</script><b>") || strings.Count(text, "</script>") != 1 {
		t.Error("the name became markup")
	}
	for _, want := range []string{
		">" + name + "</td>", ">" + run.Rules[0] + "<", ">fail<", "Queue depth and target", "Repeated inputs", "Tick time", ">Bots<", ">p99.9<",
		"link events (" + name, ">Groups<", ">repeated_input<", ">Worst bots<", ">hitscan<", "slow-1.trace", "loadbot run storm", "seed: 1\nbots: 12",
	} {
		if !strings.Contains(html.UnescapeString(text), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestADayLongRunsPageIsSmallHoweverBusy(t *testing.T) {
	run := failing()
	run.Duration, run.Bots = 24*time.Hour, 50
	for i := range 48 {
		run.Groups = append(run.Groups, fmt.Sprint("group ", i))
	}
	r := run.Result(t)
	for at := time.Duration(0); at < run.Duration; at += 10 * time.Second {
		r.Events = append(r.Events, result.Span{Name: "loss 100%", From: at, Until: at + time.Second})
	}
	size := len(rendered(t, r, "report.html"))
	if t.Logf("%d B", size); size > 5e6 {
		t.Errorf("the page has %d B", size)
	}
}
