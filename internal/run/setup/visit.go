package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config/placeholder"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/path"
)

const (
	maxReplyBytes = 1 << 20
	// maxRetryAfter is longer than any run.
	maxRetryAfter = 30 * 24 * time.Hour
)

// A visit is one life's way through the steps.
type visit struct {
	Runner
	bot     int
	client  *http.Client
	session engine.Session
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// take asks until a step is done or its time is up. It gives nil for a step that worked.
func (v *visit) take(ctx context.Context, s *step) *failure {
	deadline := time.Now().Add(s.Timeout)
	asking, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	var pending *failure
	for {
		v.showRequest(s)
		r, f := v.ask(asking, s)
		if f != nil && pending != nil && asking.Err() != nil {
			return pending // the server has been answering
		} else if f != nil {
			return f
		}
		f, again := v.judge(ctx, s, r)
		v.showReply(r)
		if !again {
			return f
		}
		wait := max(s.Every, f.retryAfter)
		if pending = f; wait >= time.Until(deadline) || chans.ClosesWithin(asking.Done(), wait) {
			return f
		}
	}
}

func (v *visit) ask(ctx context.Context, s *step) (reply, *failure) {
	request, err := s.request(ctx, v.value)
	if err != nil || request.URL.Host == "" {
		return reply{}, &failure{reason: "bad URL", hint: "with its placeholders filled in, the URL must be like http://HOST/PATH"}
	}
	if host := request.URL.Hostname(); !v.allows(host) {
		return reply{}, notAllowed("would go to", host)
	}
	response, err := v.client.Do(request)
	if err != nil {
		return reply{}, failureOf(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return reply{}, failureOf(err)
	case len(body) > maxReplyBytes:
		return reply{}, &failure{reason: "reply too large", hint: "the limit is " + units.FormatSize(maxReplyBytes)}
	}
	return reply{response.StatusCode, response.Header, bytes.TrimPrefix(body, []byte("\ufeff"))}, nil
}

// judge saves what the step wants of a reply. Or it says what is wrong, and
// whether asking again may help.
func (v *visit) judge(ctx context.Context, s *step, r reply) (_ *failure, again bool) {
	retryAfter, asked := r.retryAfter()
	isEmpty := len(bytes.TrimSpace(r.body)) == 0
	switch {
	case r.status/100 != 2:
		busy := r.status == http.StatusTooManyRequests || r.status == http.StatusServiceUnavailable
		return &failure{reason: strconv.Itoa(r.status), retryAfter: retryAfter}, busy && asked
	case s.Until == "" && len(s.Save) == 0:
		return nil, false
	case !gjson.ValidBytes(r.body) && (s.Until == "" || !isEmpty):
		return &failure{reason: "not JSON", hint: "save and until need a reply in JSON, and this is " + v.Secrets.Mask(r.describe())}, false
	}
	if found := gjson.GetBytes(r.body, s.Until); s.Until != "" && (found.String() == "" || found.Type == gjson.False) {
		return &failure{reason: "not ready", hint: v.missing(r.body, s.Until) + ", and the step's timeout is up", retryAfter: retryAfter}, true
	}
	var f *failure
	for _, name := range slices.Sorted(maps.Keys(s.Save)) {
		value, lacking := extract(r.body, s.Save[name])
		if v.session.Saved[name] = value; lacking != "" && f == nil {
			f = &failure{reason: "no " + units.Printable(lacking), hint: v.missing(r.body, lacking)}
		} else if name != placeholder.Target {
			v.Secrets.Add(value)
		}
	}
	if f == nil && s.Save[placeholder.Target] != "" {
		f = v.follow(ctx, v.session.Saved[placeholder.Target])
	}
	return f, false
}

// extract gives what is at a path, or at each {PATH} in a text such as
// "{server.ip}:{server.port}". It also names a path that finds nothing.
func extract(body []byte, paths string) (value, lacking string) {
	at := func(path string) string {
		found := gjson.GetBytes(body, path)
		if found.Type == gjson.Null {
			lacking = path
		}
		return found.String()
	}
	if placeholder.All(paths) == nil {
		value = at(paths)
	} else {
		value = placeholder.Fill(paths, func(ref placeholder.Ref, _ string) string { return at(strings.Trim(ref.String(), "{}")) })
	}
	return value, lacking
}

// follow finds the server that a matchmaker has named.
func (v *visit) follow(ctx context.Context, address string) *failure {
	host, port, err := net.SplitHostPort(address)
	if number, _ := strconv.ParseUint(port, 10, 16); err != nil || !hostAndPort.MatchString(host) || number == 0 || strconv.FormatUint(number, 10) != port {
		return &failure{reason: "bad target", hint: "the value that is saved as target must be HOST:PORT"}
	}
	switch v.session.Target, err = v.Find(ctx, address); {
	case errors.Is(err, path.ErrNotAllowed):
		return notAllowed("named the server", host)
	case err != nil:
		return &failure{reason: "unknown target", hint: err.Error()}
	}
	return nil
}

// missing tells how far a path leads into a reply, and which keys there are instead.
func (v *visit) missing(body []byte, path string) string {
	const keysShown = 20
	place, node, parts := "it", gjson.ParseBytes(body), strings.Split(path, ".")
	for i := range parts {
		prefix := strings.Join(parts[:i+1], ".")
		if next := gjson.GetBytes(body, prefix); next.IsObject() || next.IsArray() {
			place, node = units.Printable(prefix), next
		}
	}
	var keys []string
	node.ForEach(func(key, _ gjson.Result) bool {
		if node.IsObject() {
			keys = append(keys, units.Quote(v.Secrets.Mask(key.Str)))
		}
		return len(keys) < keysShown
	})
	has := "has the keys " + strings.Join(keys, ", ")
	if node.IsArray() {
		has = "is a list of " + strconv.Itoa(len(node.Array()))
	} else if len(keys) == 0 {
		has = "has no keys"
	}
	return fmt.Sprintf("the reply has nothing at %s (%s %s)", units.Printable(path), place, has)
}

// retryAfter reads the header, which is a number of seconds or a date.
func (r reply) retryAfter() (wait time.Duration, ok bool) {
	text := r.header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second)), true
	}
	date, err := http.ParseTime(text)
	now, undated := http.ParseTime(r.header.Get("Date")) // the server's clock may not be ours
	if undated != nil {
		now = time.Now()
	}
	return min(max(date.Sub(now), 0), maxRetryAfter), err == nil
}

func (r reply) describe() string {
	kind, _, _ := strings.Cut(r.header.Get("Content-Type"), ";")
	if len(r.body) == 0 {
		return "empty"
	}
	return fmt.Sprintf("%d B of %s", len(r.body), units.Quote(kind))
}
