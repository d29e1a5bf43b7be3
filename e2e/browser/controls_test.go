//go:build unix

package browser

import "github.com/chromedp/chromedp/kb"

const (
	timeTicks = ".timeline .x-axis span"
	zoomed    = `document.querySelector(".timeline.zoomed")`
)

// zoomControls works the timeline of a run of 30 s with no drag.
func zoomControls(b browser, dir string) {
	b.open(dir+"/report.html", 12)
	evaluate[bool](b, `!document.querySelector(".plot").focus()`)
	b.press("+")
	b.shows(timeTicks, "10s 15s 20s 10s")
	b.press(kb.ArrowRight)
	b.shows("[role=status] "+tip, "7s to 8s")
	b.soon("a tip is outside any image", `!document.querySelector("[role=img] .tip")`)
	b.press("-")
	b.soon("a key zooms out", "!"+zoomed)

	// The buttons stay in sight at the timeline's foot.
	b.place(plot("Bots"), 0.5)
	b.press(kb.Escape)
	b.click(b.at(`[aria-label="Zoom in"]`))
	b.click(b.at(`[aria-label="Later"]`))
	b.shows(timeTicks, "15s 20s 25s 30s 15s")
	b.click(b.at(".timeline .tools button:last-child"))
	b.soon("Show all zooms out", "!"+zoomed)

	b.click(b.at(`[aria-label="Zoom in"]`))
	b.soon("a button zooms in", zoomed)
	b.click(b.place("h1", 0.9))
	b.press(kb.Escape)
	b.soon("Escape zooms out from anywhere", "!"+zoomed)
}

func copyButton(b browser, dir string) {
	b.open(dir+"/report.html", 12)
	b.click(b.place("#run-it-again button", 0.5))
	b.soon("the command is copied", `document.querySelector("#run-it-again button").innerText == "Copied"`)
	evaluate[bool](b, `!document.body.appendChild(document.createElement("textarea")).focus()`)
	b.paste()
	b.soon("the clipboard holds the command", `document.activeElement.value.endsWith(" run storm")`)
}

func onAPhone(b browser, dir string) {
	b.openOnPhone(dir + "/report.html")
	chart := plot("Queue delay")
	for _, closer := range []string{tip + " button", ".chart:has(" + chart + ") h3"} {
		b.tap(b.place(chart, 0.5))
		b.soon("a tip is on the screen and clear of its chart", `((tip, plot) => tip && tip.left >= 0 && tip.right <= innerWidth && tip.bottom <= innerHeight && tip.top >= plot.bottom)(
			document.querySelector(%q)?.getBoundingClientRect(), document.querySelector(%q).getBoundingClientRect())`, tip, chart)
		b.tap(b.at(closer))
		b.soon("a tap on "+closer+" closes the tip", `!document.querySelector(%q)`, tip)
	}

	const table = `.card:has(> [aria-label="Worst bots"])`
	b.shows(table+" .tools:not([hidden])", "More columns")
	b.tap(b.place(table+" button", 0.5))
	b.soon("the table scrolls", `document.querySelector(%q).scrollLeft > 50`, table+" .scroll")
	b.at(table + " td .name")
}
