package exec

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/base/trace"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A skeleton is copied for every process, so these keep a wrong folder from filling the disk.
const (
	maxSkeletonEntries = 10_000
	maxSkeletonBytes   = 256 << 20
	maxTemplateBytes   = 1 << 20
)

const templateSuffix = ".tmpl"

// A skeleton is what each process finds in its home, with folders before what they hold.
type skeleton struct {
	dir     string
	entries []homeEntry
}

type homeEntry struct {
	// name is the path within the folder.
	name string
	mode fs.FileMode
	// text is a template's, or where a link leads.
	text       string
	isTemplate bool
}

// readSkeleton lists a folder, and checks its templates against these placeholders.
func readSkeleton(dir string, placeholders []string) (*skeleton, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no folder %s: name the one that each program's home is a copy of", units.Printable(dir))
	}
	s, size := &skeleton{dir: dir}, int64(0)
	return s, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		if len(s.entries) == maxSkeletonEntries || size > maxSkeletonBytes {
			return fmt.Errorf("%s holds over %s files or %d MiB, and is copied for each process: keep only settings there, and links to the rest",
				units.Printable(dir), units.Number(maxSkeletonEntries), maxSkeletonBytes>>20)
		}
		return s.add(homeEntry{name: filepath.FromSlash(name), mode: info.Mode()}, placeholders)
	})
}

func (s *skeleton) add(e homeEntry, placeholders []string) (err error) {
	path := filepath.Join(s.dir, e.name)
	switch {
	case e.mode.IsDir():
	case strings.HasSuffix(e.name, templateSuffix):
		e.name, e.isTemplate = strings.TrimSuffix(e.name, templateSuffix), true
		e.text, err = readTemplate(path, placeholders)
	case e.mode&fs.ModeSymlink != 0:
		// A link that leaves the folder must lead to the same place from the copy.
		e.text, err = os.Readlink(path)
		if !filepath.IsAbs(e.text) && !filepath.IsLocal(filepath.Join(filepath.Dir(e.name), e.text)) {
			e.text = filepath.Join(filepath.Dir(path), e.text)
		}
	case !e.mode.IsRegular():
		return nil // such as the socket of a program that once ran here
	}
	s.entries = append(s.entries, e)
	return err
}

func readTemplate(path string, placeholders []string) (string, error) {
	text, err := textfile.Read(path, maxTemplateBytes)
	if err != nil {
		return "", err
	}
	if err := checkPlaceholders(placeholdersIn(string(text)), placeholders); err != nil {
		return "", fmt.Errorf("%s: %w", units.Printable(path), err)
	}
	return string(text), nil
}

// templates lists their texts. The skeleton may be nil.
func (s *skeleton) templates() (texts []string) {
	if s == nil {
		return nil
	}
	for _, e := range s.entries {
		if e.isTemplate {
			texts = append(texts, e.text)
		}
	}
	return texts
}

// newHomePath names a folder that does not exist yet.
func newHomePath() string { return filepath.Join(os.TempDir(), trace.HomePrefix+rand.Text()[:12]) }

// copyTo makes a home. It leaves out each template that the values cannot
// fill, which is another program's. A template replaces a file of its name.
func (s *skeleton) copyTo(home string, given values) error {
	if err := os.Mkdir(home, 0o700); err != nil {
		return err
	}
	for _, e := range s.entries {
		var err error
		switch path := filepath.Join(home, e.name); {
		case e.isTemplate && !given.fills(e.text):
		case e.isTemplate:
			_ = os.Remove(path) // It may be a link, which a write would follow.
			err = os.WriteFile(path, []byte(given.expand(e.text)), e.mode.Perm()|0o600)
		case e.mode.IsDir():
			err = os.Mkdir(path, e.mode.Perm()|0o700)
		case e.mode.IsRegular():
			err = copyFile(filepath.Join(s.dir, e.name), path, e.mode.Perm()|0o600)
		default:
			err = os.Symlink(e.text, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyFile(from, to string, mode fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
