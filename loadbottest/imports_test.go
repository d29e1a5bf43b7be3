package loadbottest_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/games/drivers"
)

func TestTheLibrariesLinkFewModules(t *testing.T) {
	for library, most := range map[string]int{"../funcs": 6, ".": 25} {
		out, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}", library).Output()
		if err != nil {
			t.Fatal(err)
		}
		modules := slices.Compact(slices.Sorted(strings.FieldsSeq(string(out))))
		if len(modules) == 0 || len(modules) > most {
			t.Errorf("%s links %d other modules, and may link %d: put the new one behind an import of its own\n%s",
				library, len(modules), most, strings.Join(modules, "\n"))
		}
	}
}

// This package's own tests have every import, so only another test's program can lack one.
func TestAMissingImportIsNamed(t *testing.T) {
	out, _ := exec.Command("go", "test", "-vet=off", "./testdata/bare").CombinedOutput()
	wants := []string{`needs one more import: _ "github.com/loadbot-project/loadbot/loadbottest/plugins"`}
	for _, d := range drivers.Shipped() {
		wants = append(wants, "driver "+d.Name()+` needs one more import: _ "github.com/loadbot-project/loadbot/loadbottest/drivers"`)
	}
	for _, want := range wants {
		if !strings.Contains(string(out), want) {
			t.Errorf("no failure says %s:\n%s", want, out)
		}
	}
}
