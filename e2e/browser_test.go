//go:build long && unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// A browser is one tab of a headless Chromium, which notes what no page should do.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu     sync.Mutex
	faults []string
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser")), chromedp.WSURLReadTimeout(testTimeout))
	for _, flag := range []string{"disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, giveUp := context.WithTimeout(context.WithoutCancel(t.Context()), 2*testTimeout)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}
	b.do(chromedp.Navigate("about:blank"))

	var watchers sync.WaitGroup
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	watchers.Go(func() {
		for message, err := range messages {
			if err == nil {
				b.fault(fmt.Sprintf("the console says %+v", message))
			}
		}
	})
	watchers.Go(func() {
		for sent, err := range requests {
			if err == nil && sent.Request.URL != sent.DocumentURL && !strings.HasPrefix(sent.Request.URL, "data:") {
				b.fault("a page asked for " + sent.Request.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		quit()
		giveUp()
		watchers.Wait()
		for _, fault := range b.faults {
			t.Error(fault)
		}
	})
	return b
}

func (b *browser) fault(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults = append(b.faults, text)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	must(b.t, err)
	return value
}

// texts returns the words of each element that a selector finds.
func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll(%q)].map(e => e.innerText.replace(/\s+/g, " ").trim())`, selector)
}

// open wants a page to fit a phone, to draw every chart, and to have at least so many.
func (b *browser) open(path string, charts int) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(360, 800), chromedp.Navigate("file://"+path))
	if over := evaluate[int](b, `document.documentElement.scrollWidth - document.documentElement.clientWidth`); over > 0 {
		b.t.Errorf("%s is %d px too wide for a phone", path, over)
	}
	b.do(chromedp.EmulateViewport(1200, 900))
	drawn := evaluate[int](b, `[...document.querySelectorAll(".plot")].filter(plot => plot.clientHeight > 50 && plot.querySelector(".tip") &&
		[...plot.querySelectorAll(".series")].some(path => path.getTotalLength() > 0 && getComputedStyle(path).stroke != "none")).length`)
	if all := len(b.texts(".chart")); drawn != all || all < charts {
		b.t.Errorf("%s draws %d of its %d charts, and should have at least %d", path, drawn, all, charts)
	}
}

// place brings into view the first element that a selector finds, and returns a point across it.
func (b *browser) place(selector string, across float64) (x, y float64) {
	b.t.Helper()
	at := evaluate[[2]float64](b, `{ const e = document.querySelector(%q); e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect(); [box.left + %v * box.width, box.top + box.height / 2] }`, selector, across)
	return at[0], at[1]
}

// hover wants the tip at a place to hold some words.
func (b *browser) hover(selector string, across float64, want ...string) {
	b.t.Helper()
	x, y := b.place(selector, across)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	b.shows(".tip:not([hidden])", want...)
}

func (b *browser) drag(selector string, from, to float64) {
	b.t.Helper()
	start, y := b.place(selector, from)
	end, _ := b.place(selector, to)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, start, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, end, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

// shows wants each phrase, as whole words, in the elements that a selector finds.
func (b *browser) shows(selector string, want ...string) {
	b.t.Helper()
	text := " " + strings.Join(b.texts(selector), " ") + " "
	for _, phrase := range want {
		if !strings.Contains(text, " "+phrase+" ") {
			b.t.Errorf("%s lacks %q in %.600q", selector, phrase, text)
		}
	}
}

func plot(title string) string { return fmt.Sprintf(".plot[aria-label=%q]", title) }
