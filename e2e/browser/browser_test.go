//go:build unix

package browser

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

// A tab is what a reader can do in a browser.
type tab interface {
	visit(url string, width, height int)
	evaluate(expression string) json.RawMessage
	hover(pixel)
	drag(from, to pixel)
	tap(pixel)
	press(key string)
	paste()
}

type pixel struct{ X, Y float64 }

// A browser checks pages in a tab.
type browser struct {
	t *testing.T
	tab
}

func evaluate[T any](b browser, format string, args ...any) (value T) {
	b.t.Helper()
	must(b.t, json.Unmarshal(b.evaluate(fmt.Sprintf(format, args...)), &value))
	return value
}

// soon wants an expression to come true, as some of a page's work waits for a frame.
func (b browser) soon(what, format string, args ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !evaluate[bool](b, "Boolean("+format+")", args...); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Errorf("it is not so that %s", what)
			return
		}
	}
}

// comesToShow waits for a phrase, for as long as a run may take to get there.
func (b browser) comesToShow(selector, phrase string) {
	b.t.Helper()
	for deadline := time.Now().Add(testTimeout / 2); ; time.Sleep(50 * time.Millisecond) {
		text := strings.Join(b.texts(selector), " ")
		if strings.Contains(text, phrase) {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s lacks %q in %.600q", selector, phrase, text)
		}
	}
}

// texts returns the words of each element that a selector finds.
func (b browser) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll(%q)].map(e => e.innerText.replace(/\s+/g, " ").trim())`, selector)
}

func (b browser) openOnPhone(path string) {
	b.t.Helper()
	b.visit("file://"+path, 360, 800)
	b.soon(path+" fits a phone", `document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
}

// open wants a page to fit a phone, to draw every chart with a line or dots, and to have at least so many.
func (b browser) open(path string, charts int) {
	b.t.Helper()
	b.openOnPhone(path)
	b.visit("file://"+path, 1200, 900)
	drawn := evaluate[int](b, `[...document.querySelectorAll(".plot")].filter(plot => plot.clientHeight > 50 && plot.querySelector(".cursor") &&
		[...plot.querySelectorAll(".series")].some(path => getComputedStyle(path).stroke != "none" &&
			(path.getTotalLength() > 0 || /^M/.test(path.getAttribute("d")) && getComputedStyle(path).strokeLinecap == "round"))).length`)
	if all := len(b.texts(".chart")); drawn != all || all < charts {
		b.t.Errorf("%s draws %d of its %d charts, and should have at least %d", path, drawn, all, charts)
	}
}

// place brings into view the first element that a selector finds, and returns a point across it.
func (b browser) place(selector string, across float64) pixel {
	b.t.Helper()
	return evaluate[pixel](b, `(e => { e.scrollIntoView({block: "center"}); const box = e.getBoundingClientRect();
		return {X: box.left + %v * box.width, Y: box.top + box.height / 2} })(document.querySelector(%q))`, across, selector)
}

// at returns the middle of an element as it lies, and wants nothing to hide it.
func (b browser) at(selector string) pixel {
	b.t.Helper()
	p := evaluate[pixel](b, `(box => ({X: box.left + box.width / 2, Y: box.top + box.height / 2}))(document.querySelector(%q).getBoundingClientRect())`, selector)
	b.soon(selector+" is in sight", `document.elementFromPoint(%v, %v)?.closest(%q)`, p.X, p.Y, selector)
	return p
}

func (b browser) click(p pixel) { b.drag(p, p) }

const tip = ".tip:not([hidden])"

// read wants the tip at a place to hold some words.
func (b browser) read(selector string, across float64, want ...string) {
	b.t.Helper()
	b.hover(b.place(selector, across))
	b.shows(tip, want...)
}

// shows wants each phrase, as whole words, in the elements that a selector finds.
func (b browser) shows(selector string, want ...string) {
	b.t.Helper()
	text := " " + strings.Join(b.texts(selector), " ") + " "
	for _, phrase := range want {
		if !strings.Contains(text, " "+phrase+" ") {
			b.t.Errorf("%s lacks %q in %.600q", selector, phrase, text)
		}
	}
}

func plot(title string) string { return fmt.Sprintf(".plot[aria-label=%q]", title) }
