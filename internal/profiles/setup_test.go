package profiles

import (
	"fmt"
	"strings"
	"testing"
)

const matchmaking = `data: accounts.csv
setup:
  - name: login
    url: "{env.API}/login?key=k1&user={data.user}"
    headers: {Authorization: Bearer t1, X-Region: eu}
    json: {user: "{data.user}", password: p1, device: {token: "{env.DEVICE}", cores: 4}}
    save: {token: session.token}
  - url: http://player:p2@match.test/match
    body: '{"secret": "p\"3 p4", "mode": "duel"}'
    until: server
    save: {target: server}
source: [127.0.0.2]
`

func TestAMatchmadeProfilePlaysElsewhere(t *testing.T) {
	t.Setenv("API", "https://login.test:8443")
	p := mustLoad(t, matchmaking)
	if got := fmt.Sprint(p.Transport, " ", p.Groups[0].Network, " ", p.Setup[0].Method, " ", p.Setup[1].Name); got != "udp perfect POST step2" {
		t.Errorf("got %s", got)
	}
	if !p.Allows("login.test:7777") || !p.Allows("match.test:1") || p.Allows("other.test:1") {
		t.Error("want just the setup's hosts allowed")
	}
	assertSame(t, p, mustLoad(t, resolved(t, p)))
	if err := validator(t)(resolved(t, p)); err != nil {
		t.Error(err)
	}
}

func TestSecretsThatAStepSpellsOutBecomeVariables(t *testing.T) {
	bundle, err := mustLoad(t, matchmaking).Bundle()
	if err != nil {
		t.Fatal(err)
	}
	text := string(bundle.Files[BundledProfile])
	for word, want := range map[string]bool{"k1": false, "t1": false, "p1": false, "p2@": false, "p4": false, "duel": true, "X-Region: eu": true, "session.token": true} {
		if strings.Contains(text, word) != want {
			t.Errorf("%s is there: %t, in:\n%s", word, !want, text)
		}
	}
	const want = "[API DEVICE LOADBOT_SETUP_LOGIN_AUTHORIZATION LOADBOT_SETUP_LOGIN_KEY LOADBOT_SETUP_LOGIN_PASSWORD LOADBOT_SETUP_STEP2_PASSWORD LOADBOT_SETUP_STEP2_SECRET]"
	if got := fmt.Sprint(bundle.Secrets); got != want || !strings.Contains(string(bundle.Files[BundledProfile]), "data: data.csv") || len(bundle.Files) != 1 {
		t.Errorf("got %s and the files %s", got, bundle.Files)
	}
}

func TestFaultsInASetup(t *testing.T) {
	const step = "setup:\n- url: http://a.test/\n  "
	assertRefusals(t, "p.yaml", []refusal{
		{"setup:\n- name: a", "2: setup.0.url: expected a URL…"},
		{"setup:\n- url: a.test/login", "2: setup.0.url: expected a URL…"},
		{step + "json: {user: {data.user}}", `3: setup.0.json.user: YAML reads these braces as a block: put them in quotes…`},
		{step + "headers: {A: {env.A}}", `3: setup.0.headers.A: YAML reads these braces as a block…`},
		{step + "tls: {key: a.key}", "3: setup.0.tls: a key needs its certificate…"},
		{"data: {columns: [a]}", "1: data: name the file…"},
		{"data: {file: a.csv, columns: [a, a]}", "1: data: give each column a name of its own"},
		{"data: {file: a.csv, columns: 'a,b'}", "1: data: write the columns as a list…"},
		{step + "body: '{token}'", "3: setup.0.body: unknown placeholder {token}…"},
		{step + "save: {token: t}\n- url: http://a.test/{saved.tokn}", `4: setup.1.url: no earlier step saves {saved.tokn}: did you mean "token"?`},
		{step + "json: {}\n  form: {}", "4: setup.0: a request has one body…"},
		{step + "headers: {'A B': c}", `3: setup.0: the header "A B" has a character…`},
		{step + "name: a\n- {name: A, url: 'http://a.test/'}", `4: setup.1: the name "A" is another step's…`},
		{step + "every: 1s\nclock: virtual", "4: the setup's requests take real time…"},
		{"source: 127.0.0.2\ntransport: vnet", "1: source names this machine's addresses…"},
		{"source: eth0", "1: source: expected an address of this machine…"},
		{"source: 10.0.0.9..10.0.0.2", "1: source: expected an address of this machine…"},
		{"source: 0.0.0.0", "1: source: expected an address of this machine…"},
		{"source: fd00::/8", "1: source: there are more addresses than the limit of 65,536…"},
	})
}

func TestSourceRanges(t *testing.T) {
	for text, want := range map[string]string{
		"[10.0.0.1, '::1']":    "[10.0.0.1 ::1]",
		"10.0.0.5/30":          "[10.0.0.5 10.0.0.6]",
		"10.0.0.4/32":          "[10.0.0.4]",
		"10.0.0.255..10.0.1.0": "[10.0.0.255 10.0.1.0]",
		"10.0.0.1-10.0.0.2":    "[10.0.0.1 10.0.0.2]",
	} {
		if got := fmt.Sprint(mustLoad(t, "source: "+text).Sources); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}
