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

const maxSteps = 32

// A Step is an HTTP request that a bot makes before each life. Its URL, headers
// and body still have their placeholders.
type Step struct {
	Name, Method, URL string
	Headers           map[string]string
	// At most one of JSON, Form and Body is set.
	JSON *config.Value
	Form map[string]string
	Body string
	// Until is a path into the reply. The step asks again, Every so often, until
	// the reply has it.
	Until string
	Every time.Duration
	// Timeout bounds the whole step.
	Timeout time.Duration
	// Save has the path into the reply of each name.
	Save map[string]string
	Pos  config.Pos
}

// playsElsewhere reports whether the bots' server is somebody else's.
func (p *Profile) playsElsewhere() bool {
	return len(p.Targets) > 0 || slices.ContainsFunc(p.Setup, func(s Step) bool { return s.Save[placeholder.Target] != "" })
}

func newStep() Step { return Step{Every: time.Second, Timeout: 30 * time.Second} }

func (s *Step) fields() []field {
	methods := []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodHead}
	return []field{
		{"name", "The step's name in figures and causes.", word(&s.Name).onlyIf(s.Name != "")},
		{"method", "Left out, POST with a body and GET without.", choice(&s.Method, methods...).onlyIf(s.Method != "")},
		{"url", "Where to send the request.", word(&s.URL).onlyIf(s.URL != "")},
		{"headers", "The request's headers, by name.", texts(&s.Headers)},
		{"json", "A body to send as JSON.", jsonBody(&s.JSON).onlyIf(s.JSON != nil)},
		{"form", "Fields to send as a form.", texts(&s.Form)},
		{"body", "A body to send as it is.", single(&s.Body, config.Tickless(asIs), config.Text, ofType("string")).onlyIf(s.Body != "")},
		{"until", "Ask again until the JSON reply has this path.", word(&s.Until).onlyIf(s.Until != "")},
		{"every", "The time from a reply to asking again.", duration(&s.Every, 10*time.Millisecond, maxDuration)},
		{"timeout", "How long the whole step may take.", duration(&s.Timeout, time.Millisecond, maxDuration)},
		{"save", "Paths into the JSON reply, by the names of {saved.NAME}. The name target leads the bot there.", texts(&s.Save)},
	}
}

func asIs(text string) (string, error) { return text, nil }

// texts makes the codec of a block of names and their text.
func texts(into *map[string]string) codec {
	return codec{
		read: func(r *resolver, v *config.Value, path string) {
			*into = make(map[string]string)
			for item, path := range r.Named(v, path) {
				if r.IsScalar(item, path) {
					(*into)[item.Key] = item.Text
				}
			}
		},
		write: func(w *writer) *config.Value {
			names := slices.Sorted(maps.Keys(*into))
			return w.named(len(names), func(i int) *config.Value { return config.Text((*into)[names[i]]).As(names[i]) })
		},
		schema: func() *schema { return namedSchema(refTo("value")()) },
	}
}

func jsonBody(into **config.Value) codec {
	return codec{
		read:   func(_ *resolver, v *config.Value, _ string) { *into = v },
		write:  func(*writer) *config.Value { return *into },
		schema: func() *schema { return new(schema) },
	}
}

func setup(p *Profile) codec {
	return codec{
		read: func(r *resolver, v *config.Value, path string) {
			items := r.List(v, path)
			if len(items) > maxSteps {
				r.Add(items[maxSteps].Pos, path, "%d steps are above the limit of %d", len(items), maxSteps)
				return
			}
			for i, item := range items {
				p.Setup = append(p.Setup, r.step(item, config.Join(path, strconv.Itoa(i))))
			}
		},
		write: func(w *writer) *config.Value {
			list := &config.Value{Kind: config.List}
			for _, s := range p.Setup {
				list.Items = append(list.Items, withoutSecrets(block(s.fields()...).write(w), s.Name))
			}
			return list
		},
		schema: func() *schema { return &schema{Type: "array", Items: blockSchema(new(newStep()).fields())} },
	}.onlyIf(len(p.Setup) > 0)
}

// step reads the step that follows those which the profile has so far.
func (r *resolver) step(v *config.Value, path string) Step {
	s, before := newStep(), len(r.Faults)
	s.Pos = v.Pos
	for _, key := range []string{"url", "headers", "json", "form", "body"} {
		r.checkPlaceholders(v.Item(key), config.Join(path, key))
	}
	if len(r.Faults) > before {
		v = v.Without("url").Without("headers").Without("form").Without("body") // or they would be faulted twice
	}
	r.readBlock(s.fields(), v, path)
	bodies := slices.DeleteFunc([]*config.Value{v.Item("json"), v.Item("form"), v.Item("body")}, func(v *config.Value) bool { return v == nil })
	if s.Method == "" && len(bodies) > 0 {
		s.Method = http.MethodPost
	}
	s.Method, s.Name = cmp.Or(s.Method, http.MethodGet), cmp.Or(s.Name, "step"+strconv.Itoa(len(r.profile.Setup)+1))
	switch {
	case len(r.Faults) > before:
	case len(bodies) > 1:
		r.Add(bodies[1].Pos, path, "a request has one body: keep one of json, form and body")
	case units.Printable(s.Name) != s.Name || slices.ContainsFunc(r.profile.Setup, func(other Step) bool { return units.Fold(other.Name) == units.Fold(s.Name) }):
		r.Add(v.Locate("name"), path, "the name %s is another step's, or cannot be printed: choose another", units.Quote(s.Name))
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
	return s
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
func (r *resolver) checkPlaceholders(v *config.Value, path string) {
	if v == nil {
		return
	}
	if len(v.Items) == 1 && v.Items[0].Kind == config.Null && placeholderKey.MatchString(v.Items[0].Key) {
		r.Add(v.Pos, path, "YAML reads these braces as a block: put them in quotes, as in %s", units.Quote("{"+v.Items[0].Key+"}"))
	}
	for i, key := range v.Keys() {
		r.checkPlaceholders(v.Items[i], config.Join(path, key))
	}
	var saved []string
	for _, s := range r.profile.Setup {
		saved = slices.AppendSeq(saved, maps.Keys(s.Save))
	}
	for _, ref := range placeholder.All(v.Text) {
		switch name := units.Printable(ref.String()); {
		case !placeholderKey.MatchString(strings.Trim(ref.String(), "{}")):
			r.Add(v.Pos, path, "unknown placeholder %s: write {bot}, {data.COLUMN}, {saved.NAME} or {env.NAME}, or for plain braces put a space inside them", name)
		case ref.Kind == placeholder.Data && r.root.Item("data") == nil:
			r.Add(v.Pos, path, "%s needs a file to come from: add data: FILE.csv", name)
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

// dataFile makes the codec of the path of a file that is read when the profile is run.
func dataFile(into *string) codec {
	c := word(into)
	read := c.read
	c.read = func(r *resolver, v *config.Value, path string) {
		if read(r, v, path); *into != "" {
			*into = within(r.dirOf(v), *into)
		}
	}
	c.write = func(w *writer) *config.Value { return config.Text(w.path(*into)) }
	return c.onlyIf(*into != "")
}
