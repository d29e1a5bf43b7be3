//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each secret has the word "planted". Bot 0 is refused, and bot 1's program gives away all that it has.
const secretsProfile = `bots: 2
duration: 1m
join: {over: 0}
driver: exec
data: accounts.csv
options:
  command: [sh, -c, 'echo "{\"metric\": \"corrections\", \"cause\": \"$1\"}"; echo "lost $1 $2 $LOADBOT_DATA_NOTE" >&2; exit 1', sh, "{saved.token}", "{data.note}"]
  metrics: [corrections]
setup:
  - name: login
    url: "URL/{bot}?k={env.SOME_VARIABLE}"
    headers: {X-Note: "{data.note}"}
    json: {password: planted-in-the-profile}
    save: {token: ticket, target: server}
`

func TestSecretsReachNoOutput(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		heard := fmt.Sprint(r.URL, " ", r.Header.Get("X-Note"), " ", string(body))
		if strings.Count(heard, "planted") < 3 {
			t.Errorf("the server heard only %s", heard)
		}
		if r.URL.Path == "/0" {
			fmt.Fprintf(w, `{"error": %q, %q: 1, "other": "planted-unsaved"}`, heard, r.Header.Get("X-Note"))
		} else {
			fmt.Fprintf(w, `{"ticket": "planted-in-a-reply-%0300d", "server": %q}`, 0, r.Host)
		}
	}))
	defer api.Close()
	dir, out := t.TempDir(), t.TempDir()
	profile := filepath.Join(dir, "p.yaml")
	must(t, os.WriteFile(profile, []byte(strings.Replace(secretsProfile, "URL", api.URL, 1)), 0o666))
	must(t, os.WriteFile(filepath.Join(dir, "accounts.csv"), []byte("note\nplanted in row 0\nplanted in row 1\n"), 0o666))

	for _, c := range []struct {
		command, shows string
		codes          []int
	}{
		{"run --verbose --set setup.0.json.secret=planted-in-a-flag --out " + out, `lost \*\*\*`, []int{exitFail, exitInvalid}},
		{"check", "LOADBOT_SETUP_LOGIN_PASSWORD", []int{0}},
		{"check --setup", `"error": "/0\?k=\*\*\*`, []int{exitFail}},
		{"kube --shards 1 --image x --secret s", "data.csv", []int{0}},
	} {
		p := startUnder(t, []string{"env", "SOME_VARIABLE=planted/in+a=variable"}, c.command, profile).wait(c.codes...)
		if p.says(c.shows); strings.Contains(p.stdout.String()+p.stderr.String(), "planted") {
			t.Errorf("%s printed a secret", c.command)
		}
	}
	files := folder(t, out)
	for name, text := range files {
		if strings.Contains(text, "planted") {
			t.Errorf("%s has a secret", name)
		}
	}
	if len(files) < 3 {
		t.Errorf("the run saved only %d files", len(files))
	}
}
