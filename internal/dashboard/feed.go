package dashboard

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
)

const (
	// After a page has been drawn, the next waits for drawRest times as long, which holds drawing to a hundredth of a core.
	drawRest = 100
	// restMax is well within the silence at which a page warns that its figures are old.
	restMax = 8 * time.Second
	// sendRest bounds how often a reader is sent the page while a script steers in a loop.
	sendRest = 250 * time.Millisecond
)

// A feed sends the page to its readers as it changes. Each page is drawn once, by the
// first reader that wants it. A slow reader skips to the newest.
type feed struct {
	mu     sync.Mutex
	newest *frame
	ended  chan struct{}
	// restsUntil is when the cost of the last drawing has been made up for.
	restsUntil atomic.Pointer[time.Time]
}

// A frame is one state of the page.
type frame struct {
	html     func() []byte
	replaced chan struct{}
	// repeats says that nothing else may come for long, and last that nothing will.
	repeats, last bool
}

func newFeed() *feed {
	f := &feed{ended: make(chan struct{})}
	f.newest = f.newFrame(nil)
	f.restsUntil.Store(new(time.Time))
	return f
}

// newFrame is empty if the page is nil, or cannot be drawn.
func (f *feed) newFrame(page func(io.Writer) error) *frame {
	draw := func() []byte {
		var html bytes.Buffer
		began := time.Now()
		if page == nil || page(&html) != nil {
			return nil
		}
		f.restsUntil.Store(new(began.Add(min(drawRest*time.Since(began), restMax))))
		return html.Bytes()
	}
	return &frame{html: sync.OnceValue(draw), replaced: make(chan struct{})}
}

func (f *feed) isRested() bool { return !time.Now().Before(*f.restsUntil.Load()) }

func (f *feed) show(page func(io.Writer) error, repeats bool) {
	next := f.newFrame(page)
	next.repeats = repeats
	f.replace(next)
}

// end shows the last page.
func (f *feed) end(page func(io.Writer) error) {
	next := f.newFrame(page)
	next.last = true
	f.replace(next)
	close(f.ended)
}

func (f *feed) replace(next *frame) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.newest.last {
		close(f.newest.replaced)
		f.newest = next
	}
}

func (f *feed) current() *frame {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.newest
}

// serve sends whole documents down one response, so that even a hidden tab, whose timers are slowed, gets the last.
func (f *feed) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for {
		frame := f.current()
		if send(w, frame.html()) != nil || frame.last {
			return
		}
		chans.ClosesWithin(f.ended, sendRest)
		var again <-chan time.Time
		if frame.repeats {
			again = time.After(restMax)
		}
		select {
		case <-frame.replaced:
		case <-again:
		case <-r.Context().Done():
			return
		}
	}
}

func send(w http.ResponseWriter, html []byte) error {
	response := http.NewResponseController(w)
	if err := response.SetWriteDeadline(time.Now().Add(clientTimeout)); err != nil {
		return err
	}
	if _, err := w.Write(html); err != nil {
		return err
	}
	return response.Flush()
}
