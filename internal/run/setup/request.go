package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/config/placeholder"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

// A step has its body as one text with placeholders, however it was written.
type step struct {
	profiles.Step
	header http.Header
	// escape makes a value safe within the body.
	escape func(string) string
}

func newStep(written profiles.Step) step {
	s := step{Step: written, header: http.Header{"User-Agent": {"loadbot"}}}
	contentType := ""
	switch {
	case s.JSON != nil:
		text := syntax.JSON(s.JSON)
		s.Body, contentType = string(text), jsonType
	case s.Form != nil:
		s.Body, contentType = formBody(s.Form), formType
	case looksLikeJSON.MatchString(s.Body):
		contentType = jsonType
	}
	if contentType != "" {
		s.header.Set("Content-Type", contentType)
	}
	for name, value := range s.Headers {
		s.header.Set(name, value)
	}
	switch kind := strings.ToLower(cmp.Or(contentType, s.header.Get("Content-Type"))); {
	case strings.Contains(kind, "json"):
		s.escape = escapeJSON
	case strings.Contains(kind, formType):
		s.escape = url.QueryEscape
	case strings.Contains(kind, "xml"):
		s.escape = html.EscapeString
	default:
		s.escape = func(value string) string { return value }
	}
	return s
}

var looksLikeJSON = regexp.MustCompile(`^\s*(\[|\{\s*["}])`)

// formBody escapes all of a form but its placeholders.
func formBody(form map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(form)) {
		value := url.QueryEscape(form[name])
		for _, ref := range placeholder.All(form[name]) {
			value = strings.ReplaceAll(value, url.QueryEscape(ref.String()), ref.String())
		}
		pairs = append(pairs, url.QueryEscape(name)+"="+value)
	}
	return strings.Join(pairs, "&")
}

// texts yields all that may have placeholders, with the name of its header if it has one.
func (s *step) texts() iter.Seq2[string, string] {
	return func(yield func(header, text string) bool) {
		more := yield("", s.URL) && yield("", s.Body)
		for _, name := range slices.Sorted(maps.Keys(s.header)) {
			more = more && yield(name, s.header.Get(name))
		}
	}
}

func (s *step) placeholders() (refs []placeholder.Ref) {
	for _, text := range s.texts() {
		refs = append(refs, placeholder.All(text)...)
	}
	return refs
}

// request fills in the placeholders, so that each value stays one value. Its
// error may quote them.
func (s *step) request(ctx context.Context, value func(placeholder.Ref) string) (*http.Request, error) {
	address := placeholder.Fill(s.URL, func(ref placeholder.Ref, before string) string { return escapeInURL(value(ref), before) })
	body := placeholder.Fill(s.Body, func(ref placeholder.Ref, _ string) string { return s.escape(value(ref)) })
	request, err := http.NewRequestWithContext(ctx, s.Method, address, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for name := range s.header {
		request.Header.Set(name, placeholder.Fill(s.header.Get(name), func(ref placeholder.Ref, _ string) string { return escapeInHeader(value(ref)) }))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

var (
	hostAndPort = regexp.MustCompile(`^[\w.:\[\]-]+$`)
	control     = regexp.MustCompile(`[\x00-\x1f\x7f]`)
)

// escapeInURL leaves alone only a value that is the URL's beginning, or its host.
func escapeInURL(value, before string) string {
	switch {
	case before == "", strings.HasSuffix(before, "://") && strings.Count(before, "/") == 2 && hostAndPort.MatchString(value):
		return value
	case value == "." || value == "..":
		return strings.ReplaceAll(value, ".", "%2E")
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") // which holds in a path too
}

func escapeInHeader(value string) string {
	return control.ReplaceAllStringFunc(value, func(c string) string { return fmt.Sprintf("%%%02X", c) })
}

func escapeJSON(value string) string {
	quoted, _ := json.Marshal(value) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}
