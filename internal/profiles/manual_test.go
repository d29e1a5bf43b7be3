package profiles

import (
	"os"
	"reflect"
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
	defaults := newWriter(p).tree()
	for _, key := range slices.Concat(leafKeys("", profileKeys), leafKeys("behaviour", config.Declared(reflect.TypeFor[Behaviour]()))) {
		row := "\n| `" + key + "` |"
		if v := defaults.At(key); v != nil && v.Kind == config.Scalar && key != "client.render_rate" {
			row += " `" + v.Text + "` |"
		}
		if !strings.Contains(string(manual), row) {
			t.Errorf("no row begins %s", row)
		}
	}
}
