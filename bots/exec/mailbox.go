package exec

import (
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/path"
)

// maxEvents bounds those that wait for a bot that is behind.
const maxEvents = 256

// mail is what has happened to a bot since it last looked.
type mail struct {
	// view is the newest, with the events of those that it replaced.
	view *play.View
	// joined and left are the client's own word.
	joined, left bool
	// connect is the server that the client last named, and found is the answer to looking one up.
	connect string
	found   *lookup
}

// A lookup is a server that a client named, or why it cannot be used.
type lookup struct {
	name   string
	target *path.Target
	err    error
}

// A mailbox passes mail from any goroutine to one life of a bot.
type mailbox struct {
	wake func()
	mu   sync.Mutex
	mail mail
}

func (m *mailbox) post(write func(*mail)) {
	m.mu.Lock()
	write(&m.mail)
	m.mu.Unlock()
	m.wake()
}

func (m *mailbox) collect() (read mail) {
	m.mu.Lock()
	defer m.mu.Unlock()
	read, m.mail = m.mail, mail{}
	return read
}

// supersede returns the newer view, given the events of an older one that will
// not be answered. Either may be nil.
func supersede(older, newer *play.View) *play.View {
	if newer == nil {
		return older
	}
	if older != nil {
		newer.Events = slices.Concat(older.Events, newer.Events)
	}
	newer.Events = newer.Events[max(0, len(newer.Events)-maxEvents):]
	return newer
}
