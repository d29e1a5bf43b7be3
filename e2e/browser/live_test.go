//go:build unix

package browser

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// No stall of the machine can change what these rules count: only steering does.
const steered = `{"duration": "1h", "network": "perfect", "groups": {"home": {"bots": 2}, %q: {"bots": 2}},
	"thresholds": ["packets_dropped{cause=model}.count == 0", "bots_started.count < 100"]}`

// startLive starts a run with a live page, and returns the page's address.
func startLive(t *testing.T, profile string) (cmd *exec.Cmd, url string) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd = exec.CommandContext(t.Context(), self, "run", "-", "--live", "127.0.0.1:0", "--out", "out")
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(profile)
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	address, printed := regexp.MustCompile(`http://\S+token=\S+`), ""
	for lines := bufio.NewScanner(stderr); url == "" && lines.Scan(); printed += lines.Text() + "\n" {
		url = address.FindString(lines.Text())
	}
	if url == "" {
		t.Fatalf("the run printed no address:\n%s", printed)
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return cmd, url
}

func TestSteeringARunFromItsPage(t *testing.T) {
	b := browser{t, newChromium(t)}
	cmd, url := startLive(t, fmt.Sprintf(steered, oddName))
	const drops, started, group = ".rules li:first-child", ".rules li:last-child strong", ".group:last-of-type"
	b.visit(url, 1200, 900)
	b.comesToShow(started, "4")
	b.comesToShow(drops+".pass", "holds so far")
	b.shows(group+" b", oddName)

	b.click(b.place(group+` [aria-label="Double the bots"]`, 0.5))
	b.comesToShow(group, "of 4 playing")
	b.comesToShow(started, "6")

	b.click(b.place(group+" [name=network]", 0.3))
	b.press("{loss: 300%}" + kb.Enter)
	b.comesToShow(group+" output.fail", "300%")
	evaluate[bool](b, `!document.activeElement.select()`)
	b.press("{loss: 30%}" + kb.Enter)
	b.comesToShow(drops+".fail", "broken")
	b.shows(".verdict", "1 RULE BROKEN")
	b.soon("the rule is red", `(([r, g]) => r > 2 * g)(getComputedStyle(document.querySelector(%q)).color.match(/\d+/g).map(Number))`, drops+" strong")
	b.comesToShow(".shade.teal", oddName)

	b.click(b.place(".stop", 0.5))
	b.click(b.at("dialog button.fail"))
	b.comesToShow(".notice", "this is its report")
	err := cmd.Wait()
	if !endsInVerdict(cmd) {
		t.Fatal(err)
	}

	type saved struct {
		savedFigures
		Verdict  string
		Partial  bool
		Steering []struct {
			Group, Network string
			Bots           int
		}
	}
	out := filepath.Join(cmd.Dir, "out")
	r := jsonIn[saved](t, out, "result.json")
	if r.Verdict == "pass" || !r.Partial || len(r.Steering) != 2 || r.Steering[0].Bots != 4 || r.Steering[1].Group != oddName {
		t.Fatalf("the result is %s, partial is %t, and the steering is %+v", r.Verdict, r.Partial, r.Steering)
	}
	b.shows(".verdict", strings.ToUpper(r.Verdict))
	b.shows("#steering td", oddName+": 4 bots", r.Steering[1].Network)
	b.shows(".remarks", "bots_started.count < 100 "+units.Number(r.Metrics["bots_started"].Count))
	showsDistributions(b, r.savedFigures)

	// Nothing of the live page is left, and nothing of the report is missing.
	const words = `[...document.querySelectorAll("header, main, footer")].map(part => part.innerText).join()`
	b.hover(pixel{1, 1}) // Over a chart, it would add a tip.
	b.press(kb.Escape)
	became := evaluate[string](b, words)
	b.visit("file://"+out+"/report.html", 1200, 900)
	if file := evaluate[string](b, words); became != file {
		t.Errorf("the page became\n%s\nbut report.html is\n%s", became, file)
	}
}
