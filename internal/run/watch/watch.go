// Package watch reads a server's own figures while bots play on it: the CPU and
// memory of its processes, its Prometheus metrics, and its Go profiles.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// A Source is something that is read at intervals.
type Source interface {
	// Read records what has changed since it was last called, which is all that
	// the first call notes. Now tells the run's time.
	Read(ctx context.Context, now func() time.Duration) error
}

// A Poller reads a Source throughout a run, and keeps count of its failures.
type Poller struct {
	Source Source
	Every  time.Duration

	mu              sync.Mutex
	reads, failures int
	gap             bool
	lastErr         error
}

// Run reads at the start, every so often, and at the end. That is when the
// clock reaches until, or when stop is closed.
func (p *Poller) Run(ctx context.Context, now func() time.Duration, until time.Duration, stop <-chan struct{}) {
	var failed bool
	for last := false; ; {
		err := p.Source.Read(ctx, func() time.Duration { return min(now(), until) })
		if ctx.Err() != nil {
			return
		}
		p.mu.Lock()
		p.reads++
		if err != nil {
			p.failures, p.lastErr, p.gap = p.failures+1, err, p.gap || failed || last || p.reads == 1
		}
		p.mu.Unlock()
		failed = err != nil
		if last {
			return
		}
		// A short last interval joins the one before, since CPU time comes in steps of 10 ms.
		due := (now() + p.Every + p.Every/10).Truncate(p.Every)
		if last = due+p.Every/2 > until; last {
			due = until
		}
		select {
		case <-time.After(due - now()):
		case <-stop:
			last = true
		case <-ctx.Done():
			return
		}
	}
}

// Failures tells of the readings that have failed, from any goroutine. There is a gap if two
// in a row did, or the first or the last, so that the figures may have missed the worst.
func (p *Poller) Failures() (gap bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failures == 0 {
		return false, nil
	}
	return p.gap, fmt.Errorf("%d of %d readings failed: %w", p.failures, p.reads, p.lastErr)
}

const (
	// replyTimeout is beside the time that a profile is asked to take.
	replyTimeout  = 5 * time.Second
	maxReplyBytes = 32 << 20
	maxRedirects  = 10
)

// client asks only the host and port that the profile names.
var client = &http.Client{
	Transport: &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if next.URL.Host != earlier[0].URL.Host || len(earlier) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	},
}

func get(ctx context.Context, address string, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no whole reply within %v", timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "text/plain;version=0.0.4, */*;q=0.1")
	reply, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s: %w", address, failure.Err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes+1))
	switch {
	case reply.StatusCode != http.StatusOK:
		err = fmt.Errorf("it answers %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	case len(body) > maxReplyBytes:
		err = fmt.Errorf("its reply is past the limit of %d MiB", maxReplyBytes>>20)
	case err == nil:
		return body, nil
	}
	return nil, fmt.Errorf("%s: %w", address, err)
}

// retry calls try until it succeeds, or timeToOpen has passed.
func retry(ctx context.Context, timeToOpen time.Duration, try func() error) error {
	for deadline := time.Now().Add(timeToOpen); ; time.Sleep(100 * time.Millisecond) {
		if err := try(); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}
