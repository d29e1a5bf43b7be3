package profiles

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
)

// The files are resolved profiles as the releases that they are named for wrote them. They never change.
func TestProfilesThatReleasesStoredOpenWhole(t *testing.T) {
	t.Chdir("testdata/stored")
	files, _ := filepath.Glob("*.json")
	if len(files) == 0 {
		t.Fatal("there are no stored profiles")
	}
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			stored, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			p, err := Parse(stored, ".")
			if err != nil {
				t.Fatal(err)
			}
			again, err := json.Marshal(p)
			if err != nil {
				t.Fatal(err)
			}
			tree := func(text []byte) *config.Value { return syntax.Parse(file, text, maxFileBytes, new(config.Faults)) }
			assertKept(t, tree(stored), tree(again), "")
		})
	}
}

// assertKept checks that every value of stored is in now, which may have further keys.
func assertKept(t *testing.T, stored, now *config.Value, path string) {
	t.Helper()
	if now == nil || now.Kind != stored.Kind || now.Text != stored.Text {
		t.Errorf("%s was %s, and is now %+v", path, stored.Describe(), now)
		return
	}
	for i, key := range stored.Keys() {
		assertKept(t, stored.Items[i], now.Item(key), config.Join(path, key))
	}
}
