package kits

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestTheExamplesHaveThePresentKits(t *testing.T) {
	for kit, example := range map[string]string{"csharp": "dotnet", "js": "colyseus", "godot": "godot"} {
		want, err := Files.ReadFile(FileOf[kit])
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(filepath.Join("../../examples", example, FileOf[kit])); !bytes.Equal(got, want) {
			t.Errorf("examples/%s has another %s (%v): run go generate in internal/kits", example, FileOf[kit], err)
		}
	}
}
