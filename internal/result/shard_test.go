package result_test

import (
	"fmt"
	"testing"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

func FuzzParseShard(f *testing.F) {
	for _, text := range []string{"0/1", "2/3", " 1 / 2 ", "3/3", "-1/2", "1", "1/0", "1/2/3", "0/99999999999999999999"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		shard, err := result.ParseShard(text)
		if err != nil {
			return
		}
		again, err := result.ParseShard(fmt.Sprintf("%d/%d", shard.Index, shard.Count))
		if shard.Index < 0 || shard.Index >= shard.Count || again != shard || err != nil {
			t.Errorf("%q gives %v, and that gives %v, %v", text, shard, again, err)
		}
	})
}

func TestABadShardSaysWhatToWrite(t *testing.T) {
	for text, want := range map[string]string{"3/3": "the last is 2/3", "2": "write I/N", "": "write I/N", "0/2000000": "past the limit"} {
		_, err := result.ParseShard(text)
		resulttest.WantError(t, err, want)
	}
}
