package profiles

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/placeholder"
)

// A Step is an HTTP request that a bot makes before each life. Its URL, headers
// and body still have their placeholders.
type Step struct {
	Name    string            `key:"name" form:"word" help:"The step's name in figures and causes. By default the steps are step1, step2 and so on."`
	Method  string            `key:"method" choices:"GET,POST,PUT,PATCH,DELETE,HEAD" help:"The request's method. By default it is POST with a body, and GET without one."`
	URL     string            `key:"url" form:"word" help:"Where to send the request."`
	Headers map[string]string `key:"headers" help:"The request's headers, by name."`
	// At most one of JSON, Form and Body is set.
	JSON    *config.Value     `key:"json" help:"A body to send as JSON."`
	Form    map[string]string `key:"form" help:"Fields to send as a form."`
	Body    string            `key:"body" help:"A body to send as it is."`
	TLS     TLS               `key:"tls" help:"A client certificate, and the authorities to trust."`
	Until   string            `key:"until" form:"word" help:"A path into the reply. The step asks again until that path holds a value."`
	Every   time.Duration     `key:"every" default:"1s" min:"10ms" help:"The time from a reply to asking again."`
	Timeout time.Duration     `key:"timeout" default:"30s" min:"1ms" help:"How long the whole step may take."`
	Save    map[string]string `key:"save" help:"The values to keep from the reply, each as a name and a path. Later steps and the bot get them as {saved.NAME}."`
	Pos     config.Pos
}

// TLS names files in PEM.
type TLS struct {
	Cert string `key:"cert" form:"path" help:"The PEM file of the client's certificate."`
	Key  string `key:"key" form:"path" help:"The PEM file of its private key, unless that is in the same file."`
	CA   string `key:"ca" form:"path" help:"The PEM file of the authorities to trust, in place of the system's."`
}

// playsElsewhere reports whether the bots' server is somebody else's.
func (p *Profile) playsElsewhere() bool {
	return len(p.Targets) > 0 || slices.ContainsFunc(p.Setup, func(s Step) bool { return s.Save[placeholder.Target] != "" })
}

func (r *resolver) completeSetup() {
	for i := range r.profile.Setup {
		r.completeStep(&r.profile.Setup[i], r.profile.Setup[:i], r.List(r.root.At("setup"), "")[i])
	}
}

func (r *resolver) completeStep(s *Step, earlier []Step, v *config.Value) {
	path := "setup." + strconv.Itoa(len(earlier))
	var saved []string
	for _, other := range earlier {
		saved = slices.AppendSeq(saved, maps.Keys(other.Save))
	}
	for _, key := range []string{"url", "headers", "json", "form", "body"} {
		r.checkPlaceholders(v.Item(key), config.Join(path, key), saved)
	}
	bodies := slices.DeleteFunc([]*config.Value{v.Item("json"), v.Item("form"), v.Item("body")}, func(v *config.Value) bool { return v == nil })
	if s.Method == "" && len(bodies) > 0 {
		s.Method = http.MethodPost
	}
	s.Method, s.Name = cmp.Or(s.Method, http.MethodGet), cmp.Or(s.Name, "step"+strconv.Itoa(len(earlier)+1))
	switch {
	case r.faultWithin(path):
	case len(bodies) > 1:
		r.Add(bodies[1].Pos, path, "a request has one body: keep one of json, form and body")
	case units.Printable(s.Name) != s.Name || slices.ContainsFunc(earlier, func(other Step) bool { return units.Fold(other.Name) == units.Fold(s.Name) }):
		r.Add(v.Locate("name"), path, "the name %s is another step's, or cannot be printed: choose another", units.Quote(s.Name))
	case s.TLS.Key != "" && s.TLS.Cert == "":
		r.Add(v.Locate("tls"), config.Join(path, "tls"), "a key needs its certificate: add cert")
	case !isURL(s.URL):
		r.Add(v.Locate("url"), config.Join(path, "url"), "expected a URL such as http://127.0.0.1:8080/login")
	}
	for _, header := range v.Item("headers").All() {
		if !httpguts.ValidHeaderFieldName(header.Key) || !httpguts.ValidHeaderFieldValue(header.Text) {
			r.Add(header.Pos, path, "the header %s has a character that HTTP does not allow: remove it", units.Quote(header.Key))
		}
	}
	for _, saved := range v.Item("save").All() {
		if !savedName.MatchString(saved.Key) || saved.Kind == config.Scalar && strings.TrimSpace(saved.Text) == "" {
			r.Add(saved.Pos, config.Join(path, "save"), "expected a name of letters, digits and underscores and a path, as in token: session.token")
		}
	}
}

var savedName = regexp.MustCompile(`^[\w-]+$`)

// isURL allows a placeholder to stand for the whole beginning.
func isURL(text string) bool {
	u, err := url.Parse(placeholder.Fill(text, func(_ placeholder.Ref, before string) string {
		if before == "" {
			return "http://host"
		}
		return "00"
	}))
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

// checkPlaceholders finds those in v that nothing will fill. Columns and
// variables are for whoever runs the profile to find.
func (r *resolver) checkPlaceholders(v *config.Value, path string, saved []string) {
	if v == nil {
		return
	}
	if len(v.Items) == 1 && v.Items[0].Kind == config.Null && placeholderKey.MatchString(v.Items[0].Key) {
		// This is the cause of what the decoder has found there.
		r.Faults = slices.DeleteFunc(r.Faults, func(f config.Fault) bool { return strings.HasPrefix(f.Key+".", path+".") })
		r.Add(v.Pos, path, "YAML reads these braces as a block: put them in quotes, as in %s", units.Quote("{"+v.Items[0].Key+"}"))
	}
	for i, key := range v.Keys() {
		r.checkPlaceholders(v.Items[i], config.Join(path, key), saved)
	}
	for _, ref := range placeholder.All(v.Text) {
		switch name := units.Printable(ref.String()); {
		case !placeholderKey.MatchString(strings.Trim(ref.String(), "{}")):
			r.Add(v.Pos, path, "unknown placeholder %s: write {bot}, {data.COLUMN}, {saved.NAME} or {env.NAME}, or for plain braces put a space inside them", name)
		case ref.Kind == placeholder.Saved && !slices.Contains(saved, ref.Name):
			r.Add(v.Pos, path, "no earlier step saves %s: %s", name, units.Suggest(ref.Name, slices.Sorted(slices.Values(saved))))
		}
	}
}

var placeholderKey = regexp.MustCompile(`^(bot$|(data|saved|env)\.)`)

// setupHosts lists the hosts that the user has named in the steps' URLs, in
// writing or in a variable.
func (p *Profile) setupHosts() (hosts []string) {
	for _, s := range p.Setup {
		u, err := url.Parse(placeholder.Fill(s.URL, func(ref placeholder.Ref, before string) string {
			if ref.Kind == placeholder.Env && strings.Count(before, "/") < 3 {
				return os.Getenv(ref.Name)
			}
			return "00"
		}))
		if err == nil && u.Host != "" {
			hosts = append(hosts, u.Hostname())
		}
	}
	return hosts
}
