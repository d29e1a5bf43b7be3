//go:build unix

package browser

import (
	"context"
	"encoding/json"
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

// A chromium is one tab of a headless Chromium, which notes what no page should do.
type chromium struct {
	t   *testing.T
	ctx context.Context

	mu     sync.Mutex
	faults []string
}

func newChromium(t *testing.T) tab {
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
	b := &chromium{t: t, ctx: ctx}
	b.do(chromedp.Navigate("about:blank"))

	var watchers sync.WaitGroup
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	watchers.Go(func() {
		for message, err := range messages {
			// The browser logs each request that a run refuses, which tests bring about on purpose.
			if text := fmt.Sprintf("%+v", message); err == nil && !strings.Contains(text, "the server responded with a status of 4") {
				b.fault("the console says " + text)
			}
		}
	})
	watchers.Go(func() {
		for sent, err := range requests {
			if err == nil && !mayAskFor(sent.DocumentURL, sent.Request.URL) {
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

// mayAskFor lets a page have nothing but itself and, if it is a live one, its run's API.
func mayAskFor(page, url string) bool {
	server, _, isLive := strings.Cut(page, "?token=")
	return url == page || strings.HasPrefix(url, "data:") || isLive && strings.HasPrefix(url, server+"api/")
}

func (b *chromium) fault(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults = append(b.faults, text)
}

func (b *chromium) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *chromium) visit(url string, width, height int) {
	b.do(chromedp.EmulateViewport(int64(width), int64(height)), chromedp.Navigate(url))
}

func (b *chromium) evaluate(expression string) json.RawMessage {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[json.RawMessage](expression))
	must(b.t, err)
	return value
}

func (b *chromium) hover(p pixel) {
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, p.X, p.Y))
}

func (b *chromium) drag(from, to pixel) {
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, from.X, from.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, to.X, to.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func (b *chromium) tap(p pixel) { b.do(chromedp.TapXY(p.X, p.Y)) }

func (b *chromium) press(key string) { b.do(chromedp.KeyEvent(key)) }

func (b *chromium) paste() {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Commands: []string{"paste"}})
	must(b.t, err)
}
