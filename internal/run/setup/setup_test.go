package setup

import (
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/config/placeholder"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

// awkward would break out of a URL, a header, JSON or a form, or be filled in again.
const awkward = "a b&c=d;e=1/../e?f#g+%41\"\\\n{bot}"

// try takes one bot through steps, in which $URL is the handler's. It also returns what check --setup shows.
func try(t *testing.T, handler http.HandlerFunc, steps string) (engine.Session, string) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.csv"), []byte("User\n\""+strings.ReplaceAll(awkward, `"`, `""`)+`"`), 0o666); err != nil {
		t.Fatal(err)
	}
	p, err := profiles.Parse([]byte("bots: 1\ndata: a.csv\nsetup:\n"+strings.ReplaceAll(steps, "$URL", server.URL)), dir)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := New(p, p.Secrets())
	if err == nil {
		err = plan.ReadMachine()
	}
	if err != nil {
		t.Fatal(err)
	}
	// Only the handler's own host is allowed, so that "elsewhere" too is on this machine.
	plan.allows = func(address string) bool { return strings.HasPrefix(address, "127.0.0.1") }
	var shown strings.Builder
	runner := Runner{Plan: plan, Now: clock.Start().Elapsed, Find: (&path.Targets{Allows: plan.allows}).Find, Show: func(line string) { shown.WriteString(line + "\n") }}
	return runner.Run(t.Context(), 0, netip.Addr{}, func(engine.StepTime) {}), shown.String()
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestFailuresHaveACauseAndAHint(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	t.Cleanup(elsewhere.Close)
	for _, c := range []struct {
		handler            http.HandlerFunc
		keys, reason, hint string
	}{
		{answer(401, "{}"), "", "login: 401", ""},
		{answer(429, ""), "", "login: 429", ""},
		{answer(429, "", "Retry-After", "3600"), "", "login: 429", ""},
		{answer(200, "<html>"), "", "login: not JSON", `6 B of "text/html"`},
		{func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "timeout: 50ms", "login: no answer", "timeout"},
		{answer(200, strings.Repeat(" ", maxReplyBytes+1)), "", "login: reply too large", "1MiB"},
		{answer(307, "", "Location", strings.Replace(elsewhere.URL, "127.0.0.1", "localhost", 1)), "", "target not allowed", `redirected to "localhost"`},
		{answer(307, "", "Location", "/"), "", "login: too many redirects", ""},
		{answer(200, `{"server": {"address": "127.0.0.2:9"}}`), "", "target not allowed", `named the server "127.0.0.2"`},
		{answer(200, `{"server": {"address": "7777"}}`), "", "login: bad target", "HOST:PORT"},
		{answer(200, `{"server": {"ip": 1, "port": 2}}`), "", "login: no server.address", `(server has the keys "ip", "port")`},
		{answer(200, `{"state": "queued"}`), "until: server, every: 1h", "login: not ready", `(it has the keys "state")`},
	} {
		t.Run(c.reason, func(t *testing.T) {
			t.Parallel()
			session, _ := try(t, c.handler, "- {name: login, url: $URL, save: {target: server.address}, "+c.keys+"}")
			if f := session.Failure; f.Reason != c.reason || !strings.Contains(f.Hint, c.hint) || len(session.Steps) > 0 {
				t.Errorf("got %+v, want a hint with %q", session, c.hint)
			}
		})
	}
}

func TestAStepWaitsAsItIsToldAndAsksUntilItHasItsAnswer(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	replies := []http.HandlerFunc{
		answer(429, "", "Retry-After", "0.2"), answer(204, "", "Set-Cookie", "queue=7"), answer(200, `{"server": null}`),
		func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"server": {"ip": "127.0.0.1", "port": 9}, "was": %q}`, r.Header.Get("Cookie"))
		},
	}
	session, _ := try(t, func(w http.ResponseWriter, r *http.Request) { replies[asked.Add(1)-1](w, r) },
		"- {url: $URL, until: server, every: 10ms, save: {target: '{server.ip}:{server.port}', cookie: was}}")
	if session.Saved["target"] != "127.0.0.1:9" || session.Saved["cookie"] != "queue=7" || session.Steps[0].Took < 200*time.Millisecond {
		t.Errorf("got %+v", session)
	}
}

func TestRetryAfterMayBeADateOnTheServersClock(t *testing.T) {
	r := reply{header: http.Header{"Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}, "Retry-After": {"Mon, 01 Jan 2001 00:01:30 GMT"}}}
	if wait, ok := r.retryAfter(); !ok || wait != 90*time.Second {
		t.Errorf("got %v, %t", wait, ok)
	}
}

func TestAValueStaysOneValueWhereverItGoes(t *testing.T) {
	t.Parallel()
	mux, seen := http.NewServeMux(), map[string]string{}
	mux.HandleFunc("/users/{name}/x", func(_ http.ResponseWriter, r *http.Request) {
		seen["path"], seen["query"], seen["form"] = r.PathValue("name"), r.URL.Query().Get("q"), r.PostFormValue("a b")
		for _, cookie := range r.Cookies() {
			value, _ := url.PathUnescape(strings.Replace(cookie.Value, "%41", "%2541", 1))
			seen["cookie"] += value
		}
		seen["header"] = strings.Replace(r.Header.Get("X-User"), "%0A", "\n", 1)
	})
	mux.HandleFunc("/untyped", func(_ http.ResponseWriter, r *http.Request) { seen["untyped form"] = r.PostFormValue("u") })
	mux.HandleFunc("/{where}", func(w http.ResponseWriter, r *http.Request) {
		var body struct{ User string }
		if err := json.NewDecoder(io.TeeReader(r.Body, w)).Decode(&body); err != nil {
			t.Error(err)
		}
		seen[r.PathValue("where")] = body.User
	})
	try(t, mux.ServeHTTP, `
- {url: "$URL/users/{data.user}/x?q={data.user}", headers: {X-User: "{data.user}", Cookie: "s={data.user}"}, form: {a b: "{data.user}"}}
- {url: $URL/untyped, body: "u={data.user}&v=1"}
- {url: $URL/json, json: {user: "{data.user}"}, save: {echo: user}}
- {url: $URL/body, body: '{"user": "{saved.echo}"}'}`)
	for _, where := range []string{"path", "query", "header", "cookie", "form", "untyped form", "json", "body"} {
		if seen[where] != awkward {
			t.Errorf("the %s had %q", where, seen[where])
		}
	}
}

func TestAValueIsEscapedForItsPlaceInABody(t *testing.T) {
	for _, c := range []struct{ body, value, want string }{
		{`{"ids": [{data.v}]}`, "1, 2", `{"ids": ["1, 2"]}`},
		{`{"id": {data.v}}`, "7", `{"id": 7}`},
		{`{"id": 1{data.v}}`, "07", `{"id": 107}`},
		{`{"a\\": {data.v}}`, `{"b": "c"}`, `{"a\\": {"b": "c"}}`},
		{`{"a": "\": {data.v}"}`, `"b"`, `{"a": "\": \"b\""}`},
		{`<a><![CDATA[{data.v}]]>{data.v}</a>`, "&]]>", `<a><![CDATA[&]]]]><![CDATA[>]]>&amp;]]&gt;</a>`},
	} {
		s := newStep(profiles.Step{URL: "http://a.test/", Body: c.body})
		request, err := s.request(t.Context(), func(placeholder.Ref) string { return c.value })
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(request.Body); string(got) != c.want {
			t.Errorf("%s became %s, want %s", c.body, got, c.want)
		}
	}
}

func TestAKeyThatIsAValueIsNotShown(t *testing.T) {
	t.Parallel()
	session, shown := try(t, answer(200, `{"9f8e7d6c5b4a3210": {"ann@a.test": 1}, "server_address_v6": 1}`), "- {url: $URL, save: {t: token}}")
	if !strings.Contains(shown, `{"***": {"***": 1}, "server_address_v6": 1}`) || !strings.Contains(session.Failure.Hint, `"***", "server_address_v6"`) {
		t.Errorf("got %s\n%s", shown, session.Failure.Hint)
	}
}

func TestWhatIsShownIsMasked(t *testing.T) {
	t.Parallel()
	_, shown := try(t, answer(200, `{"id": 12345, "refresh": "r-1", "status": "hello 12345, pw-1", "wait": 3, "at": "127.0.0.1:9"}`),
		`- {name: login, url: "$URL/?key=k-1", json: {user: "{data.user}", password: pw-1}, save: {id: id, target: at}}`)
	_, shown, _ = strings.Cut(shown, "/?")
	const want = `key=***
  > Content-Type: application/json
  > User-Agent: loadbot
  > {"user":"{data.user}","password":"***"}
  < 200 OK
  < {"id": ***, "refresh": "***", "status": "hello ***, ***", "wait": 3, "at": "127.0.0.1:9"}
`
	if shown != want {
		t.Errorf("got:\n%s", shown)
	}
}

func TestSaveTakesCookiesHeadersAndPlainBodies(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "s-1"})
		http.Redirect(w, r, "/ticket", http.StatusFound)
	})
	mux.HandleFunc("/ticket", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept-Encoding"), "br") {
			t.Error("the step asked for an encoding that it cannot read")
		}
		w.Header().Set("Content-Encoding", "gzip")
		zipper := gzip.NewWriter(w)
		fmt.Fprintln(zipper, "t-1")
		zipper.Close()
	})
	session, _ := try(t, mux.ServeHTTP, `
- {url: $URL/login, headers: {Accept-Encoding: "gzip, deflate, br"}, save: {sid: "cookie:sid", ticket: "body:"}}
- {url: $URL/login, save: {place: "header:location"}}`)
	if got := fmt.Sprint(session.Saved); got != "map[place:/ticket sid:s-1 ticket:t-1]" {
		t.Errorf("saved %s, and failed with %+v", got, session.Failure)
	}
}

func TestAStreamEndsTheStepOnceUntilHolds(t *testing.T) {
	t.Parallel()
	for kind, format := range map[string]string{"application/json": "%s\n", "text/event-stream": ": ping\n\nevent: x\ndata: %s\n\n"} {
		session, _ := try(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", kind)
			for _, message := range []string{`{"result": {}}`, `{"result": {"connection": "127.0.0.1:9"}}`} {
				fmt.Fprintf(w, format, message)
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
		}, "- {url: $URL, until: result.connection, timeout: 1h, save: {target: result.connection}}")
		if session.Saved["target"] != "127.0.0.1:9" {
			t.Errorf("%s: got %+v", kind, session)
		}
	}
}

func TestAStepMayHaveAClientCertificate(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(answer(200, "in"))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	dir := t.TempDir()
	for name, block := range map[string]*pem.Block{"cert": {Type: "CERTIFICATE", Bytes: server.Certificate().Raw}, "key": {Type: "PRIVATE KEY", Bytes: key}} {
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for keys, want := range map[string]string{
		"ca: 'DIR/cert', cert: 'DIR/cert', key: 'DIR/key'": "", "ca: 'DIR/cert'": "a: certificate refused", "cert: 'DIR/cert', key: 'DIR/key'": "a: bad certificate",
	} {
		session, _ := try(t, nil, fmt.Sprintf("- {name: a, url: %q, tls: {%s}}", server.URL, strings.ReplaceAll(keys, "DIR", dir)))
		if session.Failure.Reason != want {
			t.Errorf("with %s: got %+v, want %q", keys, session.Failure, want)
		}
	}
}

func TestGroupsThatShareAFileShareNoRow(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"all.csv": "user\na\nb\nc\n", "admins.csv": "x\ny\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	p, err := profiles.Parse([]byte("data: all.csv\ngroups: {one: {bots: 2}, two: {bots: 2, data: {file: admins.csv, columns: [admin]}}, three: {bots: 1}}"), dir)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := New(p, p.Secrets())
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for bot := range p.Bots() {
		got += fmt.Sprint(plan.Row(bot))
	}
	if got != "map[user:a]map[user:b]map[admin:x]map[admin:y]map[user:c]" {
		t.Errorf("got %s", got)
	}
}
