package exec

import (
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/driver/play"
)

// The bounds on what waits for a bot that is behind.
const (
	maxSamples = 1 << 16
	maxEvents  = 256
)

// mail is what a client has done since its bot last looked.
type mail struct {
	samples []sample
	// view is the newest, with the events of those that it replaced.
	view *play.View
	// announced is set once the client has printed options.joined_when.
	announced bool
	// ending tells how the process ended. It comes after all that it sent and printed.
	ending string

	lostDatagrams, lostSamples int
}

// A mailbox passes mail from a client's goroutines to its bot.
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

// collect swaps the waiting mail for mail that has been read, whose memory is reused.
func (m *mailbox) collect(read *mail) {
	m.mu.Lock()
	defer m.mu.Unlock()
	*read, m.mail = m.mail, mail{samples: read.samples[:0]}
}

func (m *mail) addSample(s sample) {
	if len(m.samples) == maxSamples {
		m.lostSamples++
		return
	}
	m.samples = append(m.samples, s)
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
