//go:build long

package report

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

var (
	keyAndColon = regexp.MustCompile(`"\w+":\s*`)
	// derived statistics are never read back.
	derived = regexp.MustCompile(`^"(p\d+|mean|rate|ratio)"`)
)

// A fuzzer seldom keeps so long a document well formed, so this puts odd
// values in the place of each of its values in turn.
func TestADamagedResultIsRefusedOrRendered(t *testing.T) {
	run := brief(failing())
	run.Groups, run.Shard = []string{"only"}, result.Shard{Count: 1}
	sound := []byte(rendered(t, run.Result(t), result.FileName))
	var refused, accepted int
	for _, key := range keyAndColon.FindAllIndex(sound, -1) {
		if derived.Match(sound[key[0]:key[1]]) {
			continue
		}
		var value json.RawMessage
		must(t, json.NewDecoder(bytes.NewReader(sound[key[1]:])).Decode(&value))
		odd := map[byte][]string{'{': {`{}`}, '[': {`[]`, `[null]`}, '"': {`""`, `"\u001b[2J"`}}[value[0]]
		if odd == nil {
			odd = []string{"-1", "9223372036854775807", "1e308"}
		}
		for _, odd := range append(odd, "null") {
			results, err := resultfile.Decode(bytes.NewReader(slices.Concat(sound[:key[1]], []byte(odd), sound[key[1]+len(value):])), "damaged")
			if err != nil {
				refused++
				continue
			}
			accepted++
			if whole, err := result.Merge(results, rule.Judge); err == nil {
				results = append(results, whole)
			}
			renderAll(t, results)
			if t.Failed() {
				t.Fatalf("with %s%s", sound[key[0]:key[1]], odd)
			}
		}
	}
	if refused == 0 || accepted == 0 {
		t.Errorf("%d were refused and %d accepted, so one path went untried", refused, accepted)
	}
}
