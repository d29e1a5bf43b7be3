package exec

import (
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/child"
)

// notes keeps the first example of each of a few kinds of trouble.
type notes struct {
	mu           sync.Mutex
	kinds, texts []string
}

const maxNotes = 12

func (n *notes) add(kind, heading string, quoted ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hasRoomFor(kind) {
		n.kinds, n.texts = append(n.kinds, kind), append(n.texts, heading+indented(quoted))
	}
}

// lacks reports whether a note of this kind would be kept, so that a flood need not word each.
func (n *notes) lacks(kind string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.hasRoomFor(kind)
}

func (n *notes) hasRoomFor(kind string) bool {
	return len(n.kinds) < maxNotes && !slices.Contains(n.kinds, kind)
}

func (n *notes) all() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.texts)
}

func indented(lines []string) (text string) {
	for _, line := range lines {
		text += "\n    " + child.Excerpt(line)
	}
	return text
}
