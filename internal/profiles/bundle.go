package profiles

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
)

// A Bundle is a resolved profile as files that work side by side in any one
// folder, on any machine.
type Bundle struct {
	// Files holds BundledProfile and all that it reads. The names have only
	// ASCII letters, digits and "._-".
	Files map[string][]byte
	// Sources gives the path of each file that is a copy.
	Sources map[string]string
	// Folders lists those that plugins run in, and the other machine must have.
	Folders []string
	// Secrets names the variables whose values were left out.
	Secrets []string
	// Private gives the path of each file that holds secrets, by its name. It is
	// not among the Files, and must be put beside them.
	Private map[string]string
}

const (
	// BundledProfile is the name of the profile among a Bundle's files.
	BundledProfile = "profile.yaml"

	bundledTargets = "targets.txt"
	// inlineTargetsMax keeps a long list from counting towards the profile's size.
	inlineTargetsMax = 16
)

// Bundle gathers the profile and its recordings. Programs stay behind: a plugin
// that ran in or under the profile's folder runs in the bundle's.
func (p *Profile) Bundle() (Bundle, error) {
	b := Bundle{Files: make(map[string][]byte), Sources: make(map[string]string), Private: make(map[string]string)}
	w := newWriter(p)
	w.bundled = bundleNames(p.Files())
	for _, path := range p.Files() {
		data, err := readAgain(path)
		if err != nil {
			return Bundle{}, err
		}
		b.Files[w.bundled[path]], b.Sources[w.bundled[path]] = data, path
	}
	for _, g := range slices.Concat(p.Groups, []Group{p.Defaults}) {
		if dir := g.Behaviour.Dir; p.isNearby(dir) {
			w.bundled[dir] = "."
		} else if !slices.Contains(b.Folders, dir) {
			b.Folders = append(b.Folders, dir)
		}
	}
	for path, name := range p.privateFiles() {
		w.bundled[path], b.Private[name] = name, path
	}

	tree := w.tree()
	b.Secrets = slices.Compact(slices.Sorted(slices.Values(variablesIn(tree))))
	if len(p.Targets) > inlineTargetsMax {
		b.Files[bundledTargets] = []byte(strings.Join(p.Targets, "\n") + "\n")
		tree = tree.With(config.Text("@" + bundledTargets).As("target"))
	}
	text, err := syntax.YAML(syntax.Node(tree))
	if err != nil {
		return Bundle{}, err
	}
	if len(text) > maxFileBytes {
		return Bundle{}, fmt.Errorf("written out in full, the profile has %s bytes, past the limit of %s: use fewer groups or networks",
			units.Number(float64(len(text))), units.Number(maxFileBytes))
	}
	b.Files[BundledProfile] = text
	return b, nil
}

// privateFiles names those of data and tls by their paths: data.csv, data-2.csv, tls-key.pem and so on.
func (p *Profile) privateFiles() map[string]string {
	names, counts := map[string]string{}, map[string]int{}
	add := func(path, stem, ending string) {
		if path == "" || names[path] != "" {
			return
		}
		counts[stem]++
		if counts[stem] > 1 {
			stem = fmt.Sprint(stem, "-", counts[stem])
		}
		names[path] = stem + ending
	}
	for _, g := range slices.Concat([]Group{p.Defaults}, p.Groups) {
		add(g.Data.File, "data", ".csv")
	}
	for _, s := range p.Setup {
		add(s.TLS.Cert, "tls-cert", ".pem")
		add(s.TLS.Key, "tls-key", ".pem")
		add(s.TLS.CA, "tls-ca", ".pem")
	}
	return names
}

// isNearby reports whether a folder goes with the profile, rather than being
// at a fixed place on the machine.
func (p *Profile) isNearby(dir string) bool {
	if !filepath.IsAbs(dir) {
		return true
	}
	relative, err := filepath.Rel(p.Dir, dir)
	return err == nil && filepath.IsLocal(relative)
}

// readAgain gives the bytes of a recording that has been parsed already.
func readAgain(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a pipe or a device, and cannot be read twice: save the recording to a file", units.Printable(path))
	}
	return os.ReadFile(path)
}

var (
	plainEnding = regexp.MustCompile(`\.[A-Za-z0-9]{1,10}$`)
	notPlain    = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
)

// bundleNames gives each path a name of its own. A recording's ending says how
// it is read, and the two traces of a pair find each other by their stem, so
// endings are kept and stems are numbered.
func bundleNames(paths []string) map[string]string {
	names, numbers := make(map[string]string), make(map[string]int)
	for _, path := range paths {
		ending := plainEnding.FindString(path)
		stem := strings.TrimSuffix(path, ending)
		if numbers[stem] == 0 {
			numbers[stem] = len(numbers) + 1
		}
		names[path] = fmt.Sprintf("%d-%.60s%s", numbers[stem], notPlain.ReplaceAllString(filepath.Base(stem), "_"), ending)
	}
	return names
}
