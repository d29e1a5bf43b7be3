package profiles

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
)

// validator checks a profile's text against the schema, as an editor would.
func validator(t *testing.T) func(text string) error {
	t.Helper()
	decode := func(text []byte) any {
		v, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", decode(Schema())); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		tree := syntax.ParseYAML("", []byte(text), maxFileBytes, new(config.Faults))
		return schema.Validate(decode(syntax.JSON(tree)))
	}
}

func TestSchemaAcceptsProfilesAndTheirResolvedForms(t *testing.T) {
	validate := validator(t)
	texts := append([]string{sample(t, ".yaml"), "x-a: 1\n$schema: a\nwarmup: 0\nclient: {min_buffer: 2 ticks}"}, awkwardProfiles[1:]...)
	for _, name := range shippedNames() {
		texts = append(texts, string(shippedText(name)))
	}
	for _, text := range texts {
		for _, form := range []string{text, resolved(t, mustLoad(t, text))} {
			if err := validate(form); err != nil {
				t.Errorf("%v\nin:\n%s", err, form)
			}
		}
	}
}

func TestSchemaRefusesWhatLoadDoes(t *testing.T) {
	validate := validator(t)
	for _, text := range []string{
		"botz: 1", "bots: -1", "bots: 1.5", "duration: 30", "clock: fast", "server: {tick: 60}", "client: {max_dilation: 0.05}",
		"client: {window: 0}", "groups: {a: {seed: 1}}", "groups: [a]", "network: {jiter: 1ms}", "network: {up: {los: 1%}}",
		"network: {events: [{form: 1s}]}", "behaviour: {nam: idle}", "phases: {a: {from: 1}}",
	} {
		if _, err := loadText(text); err == nil || validate(text) == nil {
			t.Errorf("%q: Load says %v, and the schema %v", text, err, validate(text))
		}
	}
}
