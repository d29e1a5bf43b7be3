package profiles

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/config"
)

func TestTheManualHasEveryKeyWithItsDefault(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/profiles.md")
	if err != nil {
		t.Fatal(err)
	}
	p := mustLoad(t, "")
	p.Transport = auto
	defaults := p.tree()
	for _, key := range slices.Concat(leafKeys("", p.fields()), leafKeys("behaviour", new(Behaviour).fields())) {
		row := "\n| `" + key + "` |"
		if v := defaults.At(key); v != nil && v.Kind == config.Scalar && key != "client.render_rate" {
			row += " `" + v.Text + "` |"
		}
		if !strings.Contains(string(manual), row) {
			t.Errorf("no row begins %s", row)
		}
	}
}
