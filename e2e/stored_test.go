//go:build unix

package e2e

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"
)

func storedFiles(t *testing.T, pattern string) []string {
	t.Helper()
	root, err := filepath.Abs("testdata/stored")
	must(t, err)
	paths, _ := filepath.Glob(filepath.Join(root, "*", pattern))
	if len(paths) == 0 {
		t.Fatalf("no release has stored %s", pattern)
	}
	return paths
}

func storedName(path string) string {
	return filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path)
}

func TestStoredResultsOpenWhole(t *testing.T) {
	t.Parallel()
	for _, path := range storedFiles(t, "*.json.gz") {
		t.Run(storedName(path), func(t *testing.T) {
			dir, text := t.TempDir(), gunzip(t, path)
			var stored, read, resolved map[string]any
			must(t, json.Unmarshal(text, &stored))
			must(t, os.WriteFile(filepath.Join(dir, "result.json"), text, 0o666))
			args := "report --json " + dir
			if stored["shard"] != nil {
				args += " --no-merge"
			}
			// With --out, each report is rendered too.
			start(t, args, "--out out").wait(0, exitFail, exitInvalid).decode(&read)
			wantKept(t, "result", stored, read)

			profile, err := json.Marshal(stored["profile"])
			must(t, err)
			must(t, os.WriteFile(filepath.Join(dir, "profile.json"), profile, 0o666))
			for _, program := range []string{"client", "server"} { // of the driver exec
				must(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"), 0o777))
			}
			start(t, "check --json", filepath.Join(dir, "profile.json")).wait(0).decode(&resolved)
			wantKept(t, "profile", stored["profile"], resolved)
		})
	}
}

func TestStoredProfilesOpenWhole(t *testing.T) {
	t.Parallel()
	for _, path := range storedFiles(t, "*.yaml") {
		t.Run(storedName(path), func(t *testing.T) {
			printed := start(t, "check", path).wait(0).stdout.String()
			if filepath.Base(path) != "resolved.yaml" {
				return // The others have short forms, which check spells out.
			}
			text, err := os.ReadFile(path)
			must(t, err)
			var stored, resolved any
			must(t, yaml.Unmarshal(text, &stored))
			must(t, yaml.Unmarshal([]byte(printed), &resolved))
			wantKept(t, "profile", stored, resolved)
		})
	}
}

func gunzip(t *testing.T, path string) []byte {
	t.Helper()
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	must(t, err)
	text, err := io.ReadAll(reader)
	must(t, err)
	return text
}

// wantKept wants all of a stored document in the one that was read, which may have more keys.
func wantKept(t *testing.T, place string, stored, read any) {
	t.Helper()
	switch stored := stored.(type) {
	case map[string]any:
		read, _ := read.(map[string]any)
		for key, value := range stored {
			// Another Go may compress a histogram to other bytes. Its percentiles are compared.
			if key != "hdr" {
				wantKept(t, place+"."+key, value, read[key])
			}
		}
	case []any:
		read, _ := read.([]any)
		if len(read) != len(stored) {
			t.Errorf("%s had %d items, and now has %d", place, len(stored), len(read))
			return
		}
		for i := range stored {
			wantKept(t, fmt.Sprintf("%s[%d]", place, i), stored[i], read[i])
		}
	default:
		if stored != read {
			t.Errorf("%s was %v, and is now %v", place, stored, read)
		}
	}
}
