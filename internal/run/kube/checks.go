package kube

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/run"
)

const (
	// configMapBytesMax bounds the sum of a ConfigMap's values, or a Secret's.
	configMapBytesMax = 1 << 20
	// appliedBytesMax is the limit on annotations, less room for the rest of the
	// ConfigMap. A plain "kubectl apply" keeps a copy of each object in one.
	appliedBytesMax = 255 << 10
	// figureSetsMax leaves 5 kB for each in the 10 MiB at which a kubelet rotates a log. Packed, one of few bots takes 1.5 kB.
	figureSetsMax = 2000
)

func (p *Plan) checkTargets(test *run.Test) error {
	profile := test.Profile()
	if p.WithServer {
		if !test.CanServe() {
			return fmt.Errorf("--with-server: driver %s brings no server that can run alone: deploy the game's own, and name it with --target", profile.Driver)
		}
		if profile.Bots() > profile.Server.MaxPlayers {
			p.warn("the server admits %d of the %d bots: raise that with --set server.max_players=%[2]d", profile.Server.MaxPlayers, profile.Bots())
		}
	}
	for _, target := range profile.Targets {
		host, _, _ := net.SplitHostPort(target) // the profile has checked it
		if ip := net.ParseIP(host); ip.IsLoopback() || ip.IsUnspecified() || strings.EqualFold(host, "localhost") {
			return fmt.Errorf("in a pod, the target %s is the pod itself: give an address that the cluster can reach, or use --with-server", target)
		}
	}
	return nil
}

// checkPrograms says what the image must hold. Only the profile and its
// recordings travel with the manifests.
func (p *Plan) checkPrograms(test *run.Test) error {
	profile := test.Profile()
	for _, g := range profile.Groups {
		b := g.Behaviour
		if g.Bots == 0 || len(b.Command) == 0 {
			continue
		}
		if err := p.checkCommand(test, b.Command, b.Dir, slices.Contains(p.bundle.Folders, b.Dir)); err != nil {
			return fmt.Errorf("%s: %w", b.Pos, err)
		}
		p.checkVariables(b.Env)
	}
	for _, command := range test.Lineup().Commands {
		if err := p.checkCommand(test, command.Words, profile.Dir, false); err != nil {
			return fmt.Errorf("options: %w", err)
		}
		p.checkVariables(command.Env)
	}
	return nil
}

// checkCommand checks a command that runs in dir, which is either a folder of
// the image or one that stays behind.
func (p *Plan) checkCommand(test *run.Test, command []string, dir string, dirInImage bool) error {
	for i, word := range command {
		if dirInImage || path.IsAbs(word) {
			continue
		}
		info, err := os.Stat(filepath.Join(dir, word))
		if i == 0 && strings.ContainsAny(word, `/\`) || i > 0 && err == nil && info.Mode().IsRegular() {
			return fmt.Errorf("%s is a path on this machine, which pods will not have: copy the file into the image, and give its absolute path there", units.Quote(test.Mask(word)))
		}
	}
	p.warn("the image must be able to run %s: loadbot's own image holds nothing but loadbot", units.Quote(test.Mask(strings.Join(command, " "))))
	return nil
}

// checkVariables takes the entries of an env key, which are NAME or NAME=VALUE.
func (p *Plan) checkVariables(entries []string) {
	for _, entry := range entries {
		if strings.Contains(entry, "=") {
			continue
		}
		p.passedOn = append(p.passedOn, entry)
		if p.Secret == "" {
			p.warn("pods do not get this machine's variable %s: set it in the image, or in a Secret that --secret names", units.Printable(entry))
		}
	}
}

func (p *Plan) checkSecrets() error {
	var size int64
	needed, sources := slices.Clone(p.bundle.Secrets), ""
	for _, name := range p.bundle.Secrets {
		sources += fmt.Sprintf(` --from-literal=%[1]s="$%[1]s"`, name)
	}
	for _, key := range p.Private() {
		file := p.bundle.Private[key]
		if info, err := os.Stat(file); err == nil {
			size += info.Size()
		}
		needed = append(needed, units.Printable(file))
		sources += " --from-file=" + shell.Word(key+"="+file)
	}
	switch {
	case size > configMapBytesMax:
		return fmt.Errorf("the files of data and tls have %d bytes, and a Secret holds at most 1 MiB: leave out the rows and columns that no bot uses", size)
	case p.Secret != "" || len(needed) == 0:
		return nil
	}
	return fmt.Errorf("%s must reach the pods, and manifests hold no secrets. Make a Secret, and add --secret %s:\n%s create secret generic %[2]s%[4]s",
		strings.Join(needed, " and "), p.Name, p.Kubectl(), sources)
}

// checkResultSize sees that a shard's result fits in its log. Figures are kept for each group in each phase.
func checkResultSize(profile *profiles.Profile) error {
	if sets := len(profile.Groups) * (len(profile.Phases) + 1); sets > figureSetsMax {
		return fmt.Errorf("%s and %s make %d sets of figures, and a pod's log has room for %d: use fewer of either",
			units.Plural(len(profile.Groups), "group"), units.Plural(len(profile.Phases), "phase"), sets, figureSetsMax)
	}
	return nil
}

func (p *Plan) checkFiles() error {
	files := p.bundle.Files
	total := 0
	for _, data := range files {
		total += len(data)
	}
	if total > configMapBytesMax {
		largest := slices.MaxFunc(slices.Sorted(maps.Keys(files)), func(a, b string) int { return cmp.Compare(len(files[a]), len(files[b])) })
		return fmt.Errorf("the profile and its files have %d bytes, and a ConfigMap holds at most 1 MiB: cut %s, which has %d, to the part that matters",
			total, units.Printable(cmp.Or(p.bundle.Sources[largest], largest)), len(files[largest]))
	}
	text, binary := p.files()
	// This is the form of kubectl's copy, escapes and all.
	if copied, _ := json.Marshal([]map[string]string{text, binary}); len(copied) > appliedBytesMax {
		p.warn(`the ConfigMap is too large for a plain "kubectl apply": use "kubectl apply --server-side -f -"`)
	}
	return nil
}

func (p *Plan) checkTiming(test *run.Test) {
	profile := test.Profile()
	switch {
	case profile.Clock == profiles.Virtual, !p.StartAt.IsZero():
	case p.WithServer:
		p.warn("bots that start before the server will fail to join: give all pods time to start, as with --start-at 2m")
	case p.Shards > 1 && test.PlaysElsewhere():
		p.warn("each shard starts when its pod does, so their loads may not overlap: line them up, as with --start-at 2m")
	}
}
