package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

// A visit is one life's way through the steps.
type visit struct {
	Runner
	bot     int
	client  *client
	session engine.Session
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
		pending = f
		if wait >= time.Until(deadline) || chans.ClosesWithin(asking.Done(), wait) {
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
	response, err := v.client.do(s, request)
	if err != nil {
		return reply{}, failureOf(err)
	}
	defer response.Body.Close()
	r, f := readReply(response, s.Until)
	v.secrets.Add(r.secrets()...)
	return r, f
}

// judge saves what the step wants of a reply. Or it says what is wrong, and
// whether asking again may help.
func (v *visit) judge(ctx context.Context, s *step, r reply) (_ *failure, again bool) {
	retryAfter, asked := r.retryAfter()
	isEmpty := len(bytes.TrimSpace(r.body)) == 0
	switch {
	case r.status/100 != 2 && (r.status/100 != 3 || !s.savesLocation()):
		busy := r.status == http.StatusTooManyRequests || r.status == http.StatusServiceUnavailable
		return &failure{reason: strconv.Itoa(r.status), retryAfter: retryAfter}, busy && asked
	case s.needsJSON() && !gjson.ValidBytes(r.body) && (s.Until == "" || !isEmpty):
		hint := `a path needs a reply in JSON, and this is ` + v.secrets.Mask(r.describe()) + `; "body:" gives it as it is`
		return &failure{reason: "not JSON", hint: hint}, false
	case s.Until != "" && !r.holds(s.Until):
		return &failure{reason: "not ready", hint: v.missing(r, s.Until) + ", and the step's timeout is up", retryAfter: retryAfter}, true
	}
	var f *failure
	for _, name := range slices.Sorted(maps.Keys(s.Save)) {
		value, lacking := r.extract(s.Save[name])
		v.session.Saved[name] = value
		if lacking != "" && f == nil {
			f = &failure{reason: "no " + units.Printable(lacking), hint: v.missing(r, lacking)}
		} else if name != placeholder.Target {
			v.secrets.Add(value)
		}
	}
	if f == nil && s.Save[placeholder.Target] != "" {
		f = v.follow(ctx, v.session.Saved[placeholder.Target])
	}
	return f, false
}

// follow finds the server that a matchmaker has named.
func (v *visit) follow(ctx context.Context, address string) *failure {
	if !isHostAndPort(address) {
		return &failure{reason: "bad target", hint: "the value that is saved as target must be HOST:PORT"}
	}
	var err error
	switch v.session.Target, err = v.Find(ctx, address); {
	case errors.Is(err, path.ErrNotAllowed):
		host, _, _ := net.SplitHostPort(address)
		return notAllowed("named the server", host)
	case err != nil:
		return &failure{reason: "unknown target", hint: err.Error()}
	}
	return nil
}

func isHostAndPort(address string) bool {
	host, port, err := net.SplitHostPort(address)
	number, _ := strconv.ParseUint(port, 10, 16)
	return err == nil && hostAndPort.MatchString(host) && number > 0 && strconv.FormatUint(number, 10) == port
}

// missing tells how far a path leads into a reply, and which keys there are instead.
func (v *visit) missing(r reply, path string) string {
	const keysShown = 20
	if !leadsIntoJSON(path) {
		return "the reply has nothing at " + units.Printable(path)
	}
	body := r.body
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
			keys = append(keys, units.Quote(v.maskedKey(key.Str)))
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
