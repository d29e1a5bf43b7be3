package kube

import (
	"cmp"
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

// What a pod needs, as docs/reference/kubernetes.md states it. A server's player is
// taken to cost what a bot does.
const (
	botBytes   = 50_000
	botTickCPU = 25 * time.Microsecond

	// These are for loadbot and a plugin process with no bots.
	baseMebibytes  = 64
	baseMillicores = 100
)

// Requests is what a pod asks of its node, as Kubernetes writes quantities.
// Pods have no limits: a throttled bot falls behind, and spoils the run.
type Requests struct{ CPU, Memory string }

func requestsFor(bots int, tick time.Duration) Requests {
	millicores := ceilDiv(1000*int64(bots)*int64(botTickCPU), int64(tick))
	mebibytes := ceilDiv(int64(bots)*botBytes, 1<<20)
	return Requests{fmt.Sprintf("%dm", baseMillicores+millicores), fmt.Sprintf("%dMi", baseMebibytes+mebibytes)}
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

func (p *Plan) size(test *run.Test) {
	profile := test.Profile()
	load := p.Bots
	if !test.PlaysElsewhere() {
		load *= 2 // the shard is its own server
	}
	usual := requestsFor(load, profile.Server.Tick)
	p.Shard = Requests{cmp.Or(p.CPU, usual.CPU), cmp.Or(p.Memory, usual.Memory)}
	p.Server = requestsFor(profile.Bots(), profile.Server.Tick)

	if len(test.Lineup().Commands) > 0 && (p.CPU == "" || p.Memory == "") {
		p.warn("the requests leave out the programs that driver %s starts: give --cpu and --memory for %d clients", profile.Driver, p.Bots)
	}
	if test.BotsIn(result.Shard{Index: p.Shards - 1, Count: p.Shards}) == 0 {
		size := cmp.Or(test.Lineup().MatchSize, profile.Server.MatchSize)
		p.warn("shards get whole matches of %d bots, so some of the %d shards get none: use at most --shards %d",
			size, p.Shards, ceilDiv(int64(profile.Bots()), int64(size)))
	}
}
