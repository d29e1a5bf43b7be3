//go:build unix && long

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/manual"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// A program that follows a release's docs and examples keeps working. The tests
// here take those from Git's history. What is still the same today is tested as
// today's, so they run only what has changed since.

// release is the last commit that was released. .ci/install reads this line.
const release = "2a42b27ae05a14088506661895df8cd516ca466d"

// breaks lists the release's pages and examples that no longer work, each with
// words from its upgrade step in CHANGELOG.md.
var breaks = map[string]string{}

// exampleScripts run an example in its folder. An empty one is for an
// example that a page of the docs runs.
var exampleScripts = map[string]string{
	"examples/driver":         "",
	"examples/exec":           "",
	"examples/matchmaker":     "",
	"plugins/examples/python": "",
	"plugins/examples/go":     "go build -o camper . && loadbot run steady --duration 3s --set 'behaviour={command: [./camper]}'",
	"examples/goserver":       "go test -count=1 ./...",
	"examples/quic":           "go test -count=1 ./...",
	"examples/websocket":      "go test -count=1 ./...",
	"examples/godot":          "loadbot run profile.yaml --clock virtual --bots 4",
	"examples/colyseus": "npm ci --prefer-offline --ignore-scripts --no-audit --no-fund\n" +
		"PATH=${PATH##*:}:$PATH loadbot run profile.yaml --clock virtual --bots 8 --duration 8s", // CI's Node is last on its path.
	"examples/openarena": "unshare -n sh -c 'ip link set lo up && loadbot run profile.yaml --clock virtual --set options.ready_timeout=2m'",
}

// releasedTree returns a folder with today's code, and the release's docs and examples.
func releasedTree(t *testing.T) string {
	t.Helper()
	if exec.Command(testenv.Program(t, "git"), "cat-file", "-e", release).Run() != nil {
		testenv.Missing(t, "the commit "+release+", which \"git fetch --unshallow\" brings")
	}
	const script = `set -o pipefail
		git ls-files -z --cached --others --exclude-standard -- . ':!*.md' ':!examples' ':!plugins/examples' ':!*_test.go' ':!*/testdata/*' |
			tar --null --ignore-failed-read -T - -c | tar -x -C "$1"
		git archive "$2" README.md docs examples plugins/examples | tar -x -C "$1"`
	tree := t.TempDir()
	cmd := exec.Command("bash", "-e", "-c", script, "bash", tree, release)
	cmd.Dir = ".."
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return tree
}

// changedExamples lists the examples of which a released file has been changed or removed.
func changedExamples(t *testing.T) (changed []string) {
	t.Helper()
	out, err := exec.Command("git", "-C", "..", "diff", "--name-only", "--no-renames", "--diff-filter=a", release, "--", "examples", "plugins/examples").Output()
	must(t, err)
	for _, match := range regexp.MustCompile(`(?m)^((?:plugins/)?examples/[^/\n]+)/`).FindAllStringSubmatch(string(out), -1) {
		changed = append(changed, match[1])
	}
	return slices.Compact(changed)
}

// isKnownBreak also sees that the changelog has the break's step.
func isKnownBreak(t *testing.T, name string) bool {
	t.Helper()
	step, broken := breaks[name]
	if !broken {
		return false
	}
	changelog, err := os.ReadFile("../CHANGELOG.md")
	must(t, err)
	if !strings.Contains(string(changelog), step) {
		t.Errorf("CHANGELOG.md lacks the upgrade step for %s: %q", name, step)
	}
	return true
}

// scriptOf is all that a page saves and runs.
func scriptOf(p manual.Page) (text string) {
	for _, b := range p.Blocks {
		if b.Language == "sh" || b.Options["file"] != "" {
			text += b.Options["file"] + b.Options["exit"] + "\n" + b.Text
		}
	}
	return text
}

func TestReleasedPagesAndExamplesStillRun(t *testing.T) {
	tree := releasedTree(t)
	env, changed, today := docsEnv(t, tree), changedExamples(t), manual.Read(t, "..")
	for _, p := range manual.Read(t, tree) {
		name, script := strings.TrimPrefix(p.Path, tree+"/"), scriptOf(p)
		// A page that has only gained blocks at its end still runs the old ones.
		same := slices.ContainsFunc(today, func(other manual.Page) bool { return strings.HasPrefix(scriptOf(other), script) })
		usesChanged := slices.ContainsFunc(changed, func(example string) bool { return strings.Contains(script, example) })
		if same && !usesChanged || p.NeedsCluster() || isKnownBreak(t, name) {
			continue
		}
		// The words that loadbot prints are not promised.
		p.Blocks = slices.DeleteFunc(p.Blocks, func(b manual.Block) bool { return b.Options["from"] != "" })
		t.Run(name, func(t *testing.T) { follow(t, p, env) })
	}
	for _, example := range changed {
		if isKnownBreak(t, example) {
			continue
		}
		t.Run(example, func(t *testing.T) {
			dir := filepath.Join(tree, example)
			switch script, known := exampleScripts[example]; {
			case example == "examples/github-actions":
				runWorkflow(t, filepath.Join(dir, "netcode.yml"))
			case !known:
				t.Error("exampleScripts does not say how to run it")
			case script != "":
				manual.Shell{Dir: dir, Env: env}.Run(t, manual.Block{Text: script})
			}
		})
	}
}

// Many command lines cannot be run here, as they need a cluster, a game or an hour.
func TestReleasedCommandLinesKeepTheirFlags(t *testing.T) {
	wantFlagsToExist(t, manual.Read(t, releasedTree(t)))
}
