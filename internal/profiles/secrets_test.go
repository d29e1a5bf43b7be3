package profiles

import (
	"strings"
	"testing"
)

func TestAWrittenProfileNamesAVariableForEachSecretAndRunsWithThem(t *testing.T) {
	const text = `options:
  command: [./client, +set, password, one one, +token=two two, --key, "{data.key}", "a?ticket=three&b"]
  env: [PASSED_TOKEN, OTHER]
  vars: {key_rate: 5, auth-key: {id: four}}
  may_be_zero: [desyncs, token_errors, kicks]
  custom_metrics: {token_errors: {kind: counter}}
groups: {key: {behaviour: {command: [x], params: {secret: five}}}}
setup: [{url: "http://a.test/", headers: {Cookie: "sid=six; n={bot}", Authorization: "Bearer {env.T}"}}]
`
	secrets := map[string]string{
		"OPTIONS_COMMAND_PASSWORD": "one one", "OPTIONS_COMMAND_TOKEN": "two two", "OPTIONS_COMMAND_TICKET": "three",
		"OPTIONS_VARS_AUTH_KEY_ID": "four", "KEY_BEHAVIOUR_PARAMS_SECRET": "five", "STEP1_HEADERS_COOKIE": "sid=six; n={bot}",
	}
	p := mustLoad(t, text)
	written := resolved(t, p)
	if masked := p.Secrets().Mask("one one, two two, three, four, five, six"); strings.Count(masked, "***") != 6 || strings.Count(written, secretPrefix) != 6 {
		t.Errorf("the secrets become %q, and the profile is written as:\n%s", masked, written)
	}
	unset := mustLoad(t, written).CheckSecrets()
	for name, value := range secrets {
		if strings.Contains(written, value) || unset == nil || !strings.Contains(unset.Error(), "set the variable "+secretPrefix+name+" ") {
			t.Errorf("%s is written out, or is not missed: %v", name, unset)
		}
		t.Setenv(secretPrefix+name, value)
	}
	again := mustLoad(t, written)
	if again.CheckSecrets() != nil || !equal(again.Options, p.Options) || again.Setup[0].Headers["Cookie"] != p.Setup[0].Headers["Cookie"] {
		t.Errorf("with the variables set, the profile is not the same: %v", again.CheckSecrets())
	}
}

func TestASecretWithinAnArgumentIsLeftOut(t *testing.T) {
	for word, want := range map[string]string{
		"sv_rcon_password hunter":      "sv_rcon_password X",
		"sv_port 1; password hunter":   "sv_port 1; password X",
		`password "hunter;two"`:        `password "X"`,
		"+set rcon_password hunter":    "+set rcon_password X",
		"X-Api-Key: hunter":            "X-Api-Key: X",
		"Authorization: Bearer hunter": "Authorization: Bearer X",
		"/password:hunter":             "/password:X",
		"token-service:8080":           "token-service:8080",
		"sv_max_tickets 5":             "sv_max_tickets 5",
		"password {data.password}":     "password {data.password}",
	} {
		words, variables := CommandWithoutSecrets([]string{"./game", word})
		for _, name := range variables {
			words[1] = strings.Replace(words[1], "{env."+name+"}", "X", 1)
		}
		if words[1] != want {
			t.Errorf("%s is written as %s, want %s", word, words[1], want)
		}
	}
}

func TestAFaultDoesNotQuoteASecret(t *testing.T) {
	for _, text := range []string{
		`target: udp://ann:hunter@host:1`,
		`target: wss://ann:hunter@host:1/play`,
		`options: {password: !hunter }`,
		`target: ann:hunter@host:1`,
		`setup: [{url: "http://a.test/", headers: "Authorization: Bearer hunter"}]`,
	} {
		if _, err := Parse([]byte(text), t.TempDir()); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
