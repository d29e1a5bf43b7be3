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
