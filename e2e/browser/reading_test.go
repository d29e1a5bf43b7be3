//go:build unix

package browser

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/chromedp/chromedp/kb"
)

// farIn reads a timeline of 30 s through a window that holds the middle of no point.
func farIn(b browser, dir string) {
	b.open(dir+"/report.html", 12)
	delay := plot("Queue delay")
	b.drag(b.place(delay, 10.05/30), b.place(delay, 10.4/30))
	b.read(delay, 0.5, "10s to 11s")
	b.press(kb.Escape)
	b.drag(b.place(delay, 20.6/30), b.place(delay, 20.95/30))
	b.press(kb.ArrowRight)
	b.shows(tip, "20s to 21s")
}

func byKeyboard(b browser, dir string) {
	b.open(dir+"/report.html", 12)
	delay := plot("Queue delay")
	evaluate[bool](b, `!document.querySelector(%q).focus()`, delay)
	for _, step := range [][2]string{{kb.End, "29s to 30s"}, {kb.PageUp, "26s to 27s"}, {kb.Home, "0s to 1s"}} {
		b.press(step[0])
		b.shows(tip, step[1])
	}

	// The next chart lies under the zoom bar when it gets the focus.
	next := plot("Dilation")
	evaluate[bool](b, `!scrollBy(0, document.querySelector(%q).getBoundingClientRect().top - 5)`, next)
	b.press(kb.Tab)
	b.soon("the focused chart is clear of the zoom bar", `document.activeElement.matches(%q) &&
		document.activeElement.closest("figure").getBoundingClientRect().top >= document.querySelector(".timeline > .tools").getBoundingClientRect().bottom`, next)
}

// wholeFigures wants no figure to show in part, wherever a table is scrolled to, and each to show whole somewhere.
func wholeFigures(b browser, dir string) {
	b.openOnPhone(dir + "/report.html")
	faults := evaluate[[]string](b, `[...document.querySelectorAll(".scroll")].filter(scroll => scroll.checkVisibility()).flatMap(scroll => {
		const faults = new Set, unseen = new Set(scroll.querySelectorAll("tbody tr:first-child td:not(.label):not(:empty)")), cells = [...unseen];
		scroll.style.scrollSnapType = "none";
		for (let x = 0; x < scroll.scrollWidth; x += 9) {
			scroll.scrollLeft = x;
			scroll.dispatchEvent(new Event("scroll"));
			const box = scroll.getBoundingClientRect(), labels = [...scroll.querySelectorAll("th")].filter(head => getComputedStyle(head).position == "sticky");
			const left = Math.max(box.left, ...labels.map(head => head.getBoundingClientRect().right));
			for (const cell of cells.filter(cell => getComputedStyle(cell).color != "rgba(0, 0, 0, 0)")) {
				const range = new Range;
				range.selectNodeContents(cell);
				const text = range.getBoundingClientRect();
				if (text.left >= left - 2 && text.right <= box.right + 2) unseen.delete(cell);
				else if (text.right > left && text.left < box.right) faults.add(cell.innerText + " is cut");
			}
		}
		return [...faults, ...[...unseen].map(cell => cell.innerText + " never shows")] })`)
	if len(faults) > 0 {
		b.t.Errorf("on a phone, %s", strings.Join(faults, ", "))
	}
}

// commandsWorkAnywhere runs each of a page's commands in a folder that has nothing to do with the run.
func commandsWorkAnywhere(page string) func(browser, string) {
	return func(b browser, dir string) {
		b.open(dir+"/"+page, 3)
		commands := slices.DeleteFunc(b.texts("pre:has(+ button)"), func(code string) bool { return !strings.HasPrefix(code, "cd ") })
		if len(commands) != 2 {
			b.t.Errorf("%s offers to copy %q, and not a run and an explain", page, commands)
		}
		for _, command := range commands {
			cmd := exec.CommandContext(b.t.Context(), "sh", "-c", command)
			cmd.Dir = b.t.TempDir()
			output, err := cmd.CombinedOutput()
			if !endsInVerdict(cmd) {
				b.t.Errorf("%s: %v\n%s", command, err, output)
			}
		}
	}
}
