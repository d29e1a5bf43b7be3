package setup

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"html"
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
	// escape makes a value safe within the body, after the text before it.
	escape func(value, before string) string
	// tls is nil for the system's authorities and no certificate of our own.
	tls *tls.Config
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
	if s.header.Get("Content-Type") == "" && looksLikeForm.MatchString(s.Body) {
		s.header.Set("Content-Type", formType)
	}
	// A browser's list has encodings that we cannot read. Left to itself, net/http asks for gzip and unpacks it.
	s.header.Del("Accept-Encoding")
	switch kind := strings.ToLower(cmp.Or(contentType, s.header.Get("Content-Type"))); {
	case strings.Contains(kind, "json"):
		s.escape = escapeInJSON
	case strings.Contains(kind, formType):
		s.escape = func(value, _ string) string { return url.QueryEscape(value) }
	case strings.Contains(kind, "xml"), kind == "" && strings.HasPrefix(strings.TrimSpace(s.Body), "<"):
		s.escape = escapeInXML
	default:
		s.escape = func(value, _ string) string { return value }
	}
	return s
}

var (
	looksLikeJSON = regexp.MustCompile(`^\s*(\[|\{\s*["}])`)
	looksLikeForm = regexp.MustCompile(`^[\w.%\[\]-]+=.*\n?$`)
)

// paths lists those that the step looks for in a reply.
func (s *step) paths() []string { return slices.AppendSeq([]string{s.Until}, maps.Values(s.Save)) }

func (s *step) needsJSON() bool { return slices.ContainsFunc(s.paths(), leadsIntoJSON) }

// savesLocation reports whether the step wants to know where it is sent, rather than to go there.
func (s *step) savesLocation() bool {
	return slices.ContainsFunc(s.paths(), func(path string) bool {
		return strings.EqualFold(strings.ReplaceAll(path, " ", ""), inHeader+"Location")
	})
}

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

func (s *step) placeholders() []placeholder.Ref {
	refs := slices.Concat(placeholder.All(s.URL), placeholder.All(s.Body))
	for _, name := range slices.Sorted(maps.Keys(s.header)) {
		refs = append(refs, placeholder.All(s.header.Get(name))...)
	}
	return refs
}

// request fills in the placeholders, so that each value stays one value. Its
// error may quote them.
func (s *step) request(ctx context.Context, value func(placeholder.Ref) string) (*http.Request, error) {
	address := placeholder.Fill(s.URL, func(ref placeholder.Ref, before string) string { return escapeInURL(value(ref), before) })
	body := placeholder.Fill(s.Body, func(ref placeholder.Ref, before string) string { return s.escape(value(ref), before) })
	request, err := http.NewRequestWithContext(ctx, s.Method, address, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for name := range s.header {
		request.Header.Set(name, placeholder.Fill(s.header.Get(name), func(ref placeholder.Ref, before string) string {
			return escapeInHeader(name, value(ref), before)
		}))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

var (
	hostAndPort = regexp.MustCompile(`^[\w.:\[\]-]+$`)
	control     = regexp.MustCompile(`[\x00-\x1f\x7f]`)
	notInCookie = regexp.MustCompile(`[\x00-\x20\x7f",;\\]`)
	quoter      = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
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

// escapeInHeader keeps a value within its cookie or its quotes. One that stands
// where a cookie's name would is taken for whole cookies.
func escapeInHeader(name, value, before string) string {
	unsafe := control
	switch {
	case name == "Cookie" && strings.Contains(before[strings.LastIndex(before, ";")+1:], "="):
		unsafe = notInCookie
	case (strings.Count(before, `"`)-strings.Count(before, `\"`))%2 == 1:
		value = quoter.Replace(value)
	}
	return unsafe.ReplaceAllStringFunc(value, func(c string) string { return fmt.Sprintf("%%%02X", c) })
}

// atJSONValue matches JSON that ends outside any string, where a value is due.
var atJSONValue = regexp.MustCompile(`^(?:(?:[^"]|"(?:[^"\\]|\\.)*")*[:,\[])?\s*$`)

// escapeInJSON keeps a value within its string. Outside one it is a single value: itself if it is JSON, or else a string.
func escapeInJSON(value, before string) string {
	quoted, _ := json.Marshal(value) // a string always encodes
	switch {
	case strings.HasSuffix(before, `"`) || !atJSONValue.MatchString(before):
		return string(quoted[1 : len(quoted)-1])
	case json.Valid([]byte(value)):
		return value
	}
	return string(quoted)
}

// escapeInXML uses no entities within CDATA, where they would not be read.
func escapeInXML(value, before string) string {
	if strings.LastIndex(before, "<![CDATA[") > strings.LastIndex(before, "]]>") {
		return strings.ReplaceAll(value, "]]>", "]]]]><![CDATA[>")
	}
	return html.EscapeString(value)
}
