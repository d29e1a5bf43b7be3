package participant

import (
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// wakeSamples is how many may wait for the bot's next pulse.
const wakeSamples = 1024

// An Account holds a bot's samples until the goroutine that may use its recorder
// comes for them. It outlasts a life, as a server's word about the bot may.
type Account struct {
	recorder metric.Recorder
	wake     func()
	queue    SampleQueue
}

// Add reports false if there is no room.
func (a *Account) Add(samples ...Sample) bool {
	waiting, ok := a.queue.Put(samples...)
	if waiting >= wakeSamples {
		a.wake()
	}
	return ok
}

// Record is for the bot's goroutine.
func (a *Account) Record() { a.queue.Flush(a.recorder) }

// A Directory finds the accounts of this shard's bots, from any goroutine.
type Directory struct {
	mu       sync.RWMutex
	byNumber map[int]*Account
	// byPeer has the addresses at which a server sees a bot, or last saw one.
	byPeer map[netip.AddrPort]*Account
}

// Open returns a bot's account, which is the same for all of its lives.
func (d *Directory) Open(bot int, recorder metric.Recorder, wake func()) *Account {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byNumber == nil {
		d.byNumber, d.byPeer = map[int]*Account{}, map[netip.AddrPort]*Account{}
	}
	if d.byNumber[bot] == nil {
		d.byNumber[bot] = &Account{recorder: recorder, wake: wake}
	}
	return d.byNumber[bot]
}

// AddPeer notes an address at which a server sees a bot.
func (d *Directory) AddPeer(peer netip.AddrPort, bot int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.byPeer[peer] = d.byNumber[bot]
}

// ByNumber returns nil unless the bot is of this shard.
func (d *Directory) ByNumber(bot int) *Account {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.byNumber[bot]
}

// ByPeer returns nil unless the address is that of a bot of this shard.
func (d *Directory) ByPeer(peer netip.AddrPort) *Account {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.byPeer[transport.Unmapped(peer)]
}

// Flush records what came too late for the bots. The engine must have stopped.
func (d *Directory) Flush() {
	for _, number := range slices.Sorted(maps.Keys(d.byNumber)) {
		d.byNumber[number].Record()
	}
}
