package cli

import (
	"runtime/debug"
	"testing"
)

func TestDescribeBuild(t *testing.T) {
	checkout := debug.BuildInfo{
		Main:     debug.Module{Path: modulePath, Version: "(devel)"},
		Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}},
	}
	studio := checkout
	studio.Main = debug.Module{Path: "example.com/game", Version: "v9.0.0"}
	studio.Deps = []*debug.Module{{Path: modulePath, Version: "v0.0.0-20260101000000-0123456789ab"}}
	for _, c := range []struct {
		got             buildInfo
		version, commit string
	}{
		{describeBuild(&checkout, "", ""), "devel", "abc"},
		{describeBuild(&checkout, "v1.2.3", "def"), "v1.2.3", "def"},
		{describeBuild(&studio, "", ""), studio.Deps[0].Version, "0123456789ab"},
	} {
		if c.got.Version != c.version || c.got.Commit != c.commit {
			t.Errorf("got %+v, want %s and %s", c.got, c.version, c.commit)
		}
	}
}
