package result_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

var schema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	source, err := jsonschema.UnmarshalJSON(strings.NewReader(result.Schema))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(err, compiler.AddResource("result.schema.json", source)); err != nil {
		return nil, err
	}
	return compiler.Compile("result.schema.json")
})

func validate(t *testing.T, document []byte) error {
	t.Helper()
	compiled, schemaErr := schema()
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err := errors.Join(schemaErr, err); err != nil {
		t.Fatal(err)
	}
	return compiled.Validate(instance)
}

func TestEveryKindOfResultFitsTheSchema(t *testing.T) {
	pool, err := result.Pool([]*result.Result{small().Result(t)}, rule.Judge)
	if err != nil {
		t.Fatal(err)
	}
	troubled := resulttest.Elaborate()
	troubled.Virtual, troubled.Rules = false, []string{"rewind.max < 1s"}
	troubled.Play = func(b bot) { resulttest.Typical(b); b.Observe(metric.RTT, 2*second, -1) }
	troubled.Edit = func(o *record.Outcome) {
		o.Partial, o.Elapsed, o.Notes = true, 3*second, []string{"a note"}
		o.Run.Faults, o.Run.CanCarry, o.Run.LongestStall = []string{"a fault"}, 5, result.Seconds(ms)
		o.Events = []result.Span{{Name: "outage", Until: second}}
		o.Ticks = &result.TickProfile{Systems: []result.SystemShare{{}}, Slowest: []result.SlowTick{{WaitedMs: new(0.5), Trace: "a.trace"}}}
	}
	for name, r := range map[string]*result.Result{
		"pool": pool, "troubled": troubled.Result(t), "shard": small().Shards(t, 2)[0],
		"ramp":  resulttest.Ramp(func(bots int) float64 { return float64(bots * bots) }).Result(t),
		"empty": resulttest.Run{}.Layout(t).Result(record.Outcome{Ticks: &result.TickProfile{}}),
	} {
		if err := validate(t, resulttest.Encode(t, r)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if validate(t, bytes.Replace(resulttest.Encode(t, pool), []byte(`"count":`), []byte(`"count":-`), 1)) == nil {
		t.Error("the schema takes a negative count")
	}
}

// The files under testdata/format1 are from real runs of profile.yaml. Never
// write them again: they stand for the results that users have kept.
func TestResultsOfFormatOneStillOpen(t *testing.T) {
	for _, path := range []string{"testdata/format1/result.json", "testdata/format1/shard.json"} {
		kept, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := validate(t, kept); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		results, err := resultfile.ReadAll(path)
		if err != nil {
			t.Fatal(err)
		}
		r := results[0]
		// Every statistic is worked out again from the integers and histograms.
		var then, now map[string]any
		if err := errors.Join(json.Unmarshal(kept, &then), json.Unmarshal(resulttest.Encode(t, r), &now)); err != nil {
			t.Fatal(err)
		}
		// Another Go may compress a histogram to other bytes.
		if diff := cmp.Diff(then, now, cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return key == "hdr" })); diff != "" {
			t.Errorf("%s is read differently:\n%s", path, diff)
		}
	}
}

func TestAShardOfFormatOneStillMergesToItsRunsDigest(t *testing.T) {
	shards, err := resultfile.ReadAll("testdata/format1/shard.json")
	if err != nil {
		t.Fatal(err)
	}
	if r := merged(t, shards); r.Digest != "a84996d1e724a4027446ef9c8a1ec8d7" || r.Verdict != result.Fail {
		t.Errorf("the digest is %s, and the verdict %s", r.Digest, r.Verdict)
	}
}

func TestAResultIsWrittenInPiecesAsItWouldBeWhole(t *testing.T) {
	awkward := resulttest.Elaborate()
	awkward.Phases = append(awkward.Phases, result.Span{Name: `"phases": {<é>`, Until: second})
	awkward.Edit = func(o *record.Outcome) { o.Profile = json.RawMessage("{\n  \"phases\": {}}") }
	for _, run := range []resulttest.Run{small(), resulttest.New(), awkward} {
		r := run.Result(t)
		var whole, pieces strings.Builder
		encoder := json.NewEncoder(&whole)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		if err := errors.Join(encoder.Encode(r), r.WriteIndented(&pieces)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(whole.String(), pieces.String()); diff != "" {
			t.Errorf("with %d phases:\n%s", len(r.Phases), diff)
		}
	}
}
