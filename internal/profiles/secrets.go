package profiles

import (
	"regexp"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/placeholder"
)

var notInName = regexp.MustCompile(`\W+`)

// withoutSecrets puts a variable in the place of each secret that a step spells
// out, since results and manifests are passed around. Its name is like
// LOADBOT_SETUP_LOGIN_PASSWORD, and the written profile runs once it is set.
func withoutSecrets(v *config.Value, step string) *config.Value {
	variable := func(key, text string) string {
		if placeholder.All(text) != nil {
			return text
		}
		return "{env." + variablePrefix + "SETUP_" + strings.ToUpper(notInName.ReplaceAllString(step+"_"+key, "_")) + "}"
	}
	cleared := *v
	cleared.Items = make([]*config.Value, len(v.Items))
	for i, item := range v.Items {
		cleared.Items[i] = item
		if item.Key != "save" {
			cleared.Items[i] = withoutSecrets(item, step)
		}
	}
	cleared.Text = secret.ReplaceNamed(v.Key, v.Text, variable)
	return &cleared
}

// variablesIn lists the variables that the placeholders in v name.
func variablesIn(v *config.Value) (names []string) {
	for _, item := range v.All() {
		for _, ref := range placeholder.All(item.Text) {
			if ref.Kind == placeholder.Env {
				names = append(names, ref.Name)
			}
		}
		names = append(names, variablesIn(item)...)
	}
	return names
}
