package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// A release sets these with
// -ldflags "-X github.com/loadbot-project/loadbot/internal/cli.version=v1.2.3".
var version, commit string

const modulePath = "github.com/loadbot-project/loadbot"

// A buildInfo says which loadbot this is.
type buildInfo struct {
	Version string `json:"version"`
	// Commit is empty when the build does not record it.
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func readBuild() buildInfo {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = new(debug.BuildInfo)
	}
	return describeBuild(info, version, commit)
}

var pseudoVersion = regexp.MustCompile(`\d{14}-([0-9a-f]{12})`)

// describeBuild prefers what the linker was told to what the toolchain noted.
func describeBuild(info *debug.BuildInfo, version, commit string) buildInfo {
	var noted, revision string
	if info.Main.Path == modulePath {
		noted = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = setting.Value
			}
		}
	}
	// In a program that adds its own driver, loadbot is a dependency.
	for _, module := range info.Deps {
		if module.Path == modulePath {
			noted = module.Version
		}
	}
	if match := pseudoVersion.FindStringSubmatch(noted); match != nil {
		revision = cmp.Or(revision, match[1])
	}
	if noted == "(devel)" {
		noted = ""
	}
	return buildInfo{cmp.Or(version, noted, "devel"), cmp.Or(commit, revision), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
}

func (b buildInfo) String() string {
	commit := fmt.Sprintf("%.12s", cmp.Or(b.Commit, "unknown"))
	if b.Commit == "" && b.Version != "devel" {
		commit = "tagged " + b.Version // "go install" of a tag records no hash
	}
	return fmt.Sprintf("loadbot %s (commit %s, %s, %s)", b.Version, commit, b.Go, b.Platform)
}

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and commit",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.printVersion() },
	}
}

func (a *app) printVersion() error {
	build := readBuild()
	return a.print(build, fmt.Sprintln(build))
}
