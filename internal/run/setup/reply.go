package setup

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config/placeholder"
)

const (
	maxReplyBytes = 1 << 20
	// maxRetryAfter is longer than any run.
	maxRetryAfter = 30 * 24 * time.Hour
	// tokenBytes is the length from which any text in a reply may be a token.
	tokenBytes = 12
)

// The beginnings of the paths that do not lead into JSON.
const (
	inCookie = "cookie:"
	inHeader = "header:"
	inBody   = "body:"
)

func leadsIntoJSON(path string) bool {
	return path != "" && path != inBody && !strings.HasPrefix(path, inCookie) && !strings.HasPrefix(path, inHeader)
}

type reply struct {
	status int
	header http.Header
	// cookies are those that the step was given, also on the way of its redirects. The latest is first.
	cookies []*http.Cookie
	// body is one message, if the reply is a stream of them.
	body []byte
}

// readReply reads the whole body, or a stream until a message has the path until.
func readReply(response *http.Response, until string) (reply, *failure) {
	r := reply{status: response.StatusCode, header: response.Header}
	for hop := response; hop != nil; hop = hop.Request.Response {
		r.cookies = append(r.cookies, hop.Cookies()...)
	}
	limited := &io.LimitedReader{R: response.Body, N: maxReplyBytes + 1}
	body := bufio.NewReader(limited)
	if mark, _ := body.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
		_, _ = body.Discard(len(mark))
	}
	var err error
	switch {
	case r.status/100 != 2 || !leadsIntoJSON(until):
		r.body, err = io.ReadAll(body)
	case strings.HasPrefix(r.header.Get("Content-Type"), "text/event-stream"):
		err = r.await(until, events(body))
	default:
		err = r.await(until, values(body))
	}
	switch {
	case limited.N == 0:
		return reply{}, &failure{reason: "reply too large", hint: "the limit is " + units.FormatSize(maxReplyBytes)}
	case err != nil:
		return reply{}, failureOf(err)
	}
	return r, nil
}

const byteOrderMark = "\ufeff"

// await keeps the first message that has the path, or else the last before the stream ended or broke off.
func (r *reply) await(path string, next func() ([]byte, error)) error {
	for !r.holds(path) {
		message, err := next()
		switch {
		case err == nil:
			r.body = message
		case errors.Is(err, io.EOF) || r.body != nil:
			return nil
		default:
			return err
		}
	}
	return nil
}

// values reads JSON texts that follow one another, as a gRPC gateway streams them.
// What is not JSON comes as one last message.
func values(body io.Reader) func() ([]byte, error) {
	decoder, ended := json.NewDecoder(body), false
	return func() ([]byte, error) {
		if ended {
			return nil, io.EOF
		}
		var message json.RawMessage
		err := decoder.Decode(&message)
		if _, invalid := errors.AsType[*json.SyntaxError](err); invalid {
			ended = true
			return io.ReadAll(io.MultiReader(decoder.Buffered(), body))
		}
		return message, err
	}
}

// events reads the data of server-sent events, and skips those that are not JSON.
func events(body *bufio.Reader) func() ([]byte, error) {
	return func() (data []byte, _ error) {
		for {
			line, err := body.ReadBytes('\n')
			more, isData := bytes.CutPrefix(line, []byte("data:"))
			switch ends := len(bytes.TrimSpace(line)) == 0; {
			case isData:
				data = append(data, more...)
			case ends && gjson.ValidBytes(data):
				return data, nil
			case err != nil:
				return nil, err
			case ends:
				data = nil
			}
		}
	}
}

// at gives what a path finds in the reply.
func (r reply) at(path string) (value string, found bool) {
	if name, ok := strings.CutPrefix(path, inHeader); ok {
		value = r.header.Get(strings.TrimSpace(name))
		return value, value != ""
	}
	if name, ok := strings.CutPrefix(path, inCookie); ok {
		i := slices.IndexFunc(r.cookies, func(c *http.Cookie) bool { return c.Name == strings.TrimSpace(name) && c.Value != "" })
		if i < 0 {
			return "", false
		}
		return r.cookies[i].Value, true
	}
	if path == inBody {
		value = string(bytes.TrimSpace(r.body))
		return value, value != ""
	}
	node := gjson.GetBytes(r.body, path)
	return node.String(), node.Type != gjson.Null
}

// holds reports whether a path finds something other than nothing, false or "".
func (r reply) holds(path string) bool {
	value, _ := r.at(path)
	return value != "" && value != "false"
}

// extract gives what is at a path, or at each {PATH} in a text such as
// "{server.ip}:{server.port}". It also names a path that finds nothing.
func (r reply) extract(paths string) (value, lacking string) {
	at := func(path string) string {
		value, found := r.at(path)
		if !found {
			lacking = path
		}
		return value
	}
	if placeholder.All(paths) == nil {
		value = at(paths)
	} else {
		value = placeholder.Fill(paths, func(ref placeholder.Ref, _ string) string { return at(strings.Trim(ref.String(), "{}")) })
	}
	return value, lacking
}

// secrets lists what may be one although no step saves it, since the server may print it.
func (r reply) secrets() (all []string) {
	for _, cookie := range r.cookies {
		all = append(all, cookie.Value)
	}
	for name, values := range r.header {
		if secret.IsName(name) && name != "Set-Cookie" {
			all = append(all, values...)
		}
	}
	var walk func(node gjson.Result, key string, named bool, depth int)
	walk = func(node gjson.Result, key string, named bool, depth int) {
		switch {
		case node.Type == gjson.JSON && depth < depthShown:
			node.ForEach(func(key, item gjson.Result) bool {
				walk(item, key.Str, named || secret.IsName(key.Str), depth+1)
				return true
			})
		case tellingKey.MatchString(key), isAddressOrTime(node.Str):
		case node.Type == gjson.String && (named || len(node.Str) >= tokenBytes), node.Type == gjson.Number && named:
			all = append(all, node.String())
		}
	}
	if gjson.ValidBytes(r.body) {
		walk(gjson.ParseBytes(r.body), "", false, 0)
	}
	return all
}

// isAddressOrTime tells what every log is full of.
func isAddressOrTime(text string) bool {
	_, notAddress := netip.ParseAddr(text)
	_, notTime := time.Parse(time.RFC3339, text)
	return notAddress == nil || notTime == nil || isHostAndPort(text)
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
