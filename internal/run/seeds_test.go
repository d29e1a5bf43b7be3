package run

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/internal/result"
)

const seedsProfile = virtualEcho + "bots: 5\nduration: 2s\nseed: 7\n"

func TestSeedsPoolTheSingleRuns(t *testing.T) {
	var digests []string
	var sent float64
	for seed := 7; seed < 10; seed++ {
		res := ran(t, prepared(t, &echo{}, seedsProfile, fmt.Sprint("seed=", seed)), Options{})
		digests, sent = append(digests, res.Digest), sent+value(t, res, "packets_up.count")
	}
	pool, err := prepared(t, &echo{}, seedsProfile).RunSeeds(t.Context(), 3, Options{Workers: 2})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(pool.Seeds.Digests, digests) || value(t, pool, "packets_up.count") != sent {
		t.Errorf("the pool has the digests %v and %v packets, want %v and %v", pool.Seeds.Digests, value(t, pool, "packets_up.count"), digests, sent)
	}
}

func TestStoppedSeedsArePartial(t *testing.T) {
	// A seed that is stopped while its plugin starts gives no result at all.
	for _, behaviour := range []string{"behaviour=idle", "behaviour={name: idle, process: true}"} {
		ctx, stop := context.WithCancel(t.Context())
		pool, err := prepared(t, &echo{}, seedsProfile, behaviour).RunSeeds(ctx, 100, Options{Workers: 1, SeedsDone: func(int, int) { stop() }})
		if err != nil {
			t.Fatal(err)
		}
		if !pool.Partial || pool.Runs() == 100 || pool.Verdict != result.Invalid {
			t.Errorf("%s: partial is %t after %d runs, and the verdict %s", behaviour, pool.Partial, pool.Runs(), pool.Verdict)
		}
	}
}

func TestSeedsThatCannotBePooled(t *testing.T) {
	expectError(t, prepared(t, &echo{}, seedsProfile).CheckSeeds(0), "from 1 to 1000")
	expectError(t, prepared(t, &echo{}, realEcho).CheckSeeds(2), "--clock virtual")
	expectError(t, prepared(t, &echo{}, realEcho+"target: 127.0.0.1:1").CheckSeeds(2), "no target")
}
