package exec

import (
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/path"
)

// maxEvents bounds those that wait for a bot that is behind.
const maxEvents = 256

// news is what has happened to a bot since it last looked.
type news struct {
	// view is the newest, with the events of those that it replaced.
	view   *play.View
	tracks []track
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

// An inbox passes news from any goroutine to one life of a bot.
type inbox struct {
	wake func()
	mu   sync.Mutex
	news news
}

func (in *inbox) post(write func(*news)) {
	in.mu.Lock()
	write(&in.news)
	in.mu.Unlock()
	in.wake()
}

func (in *inbox) collect() (read news) {
	in.mu.Lock()
	defer in.mu.Unlock()
	read, in.news = in.news, news{}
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
