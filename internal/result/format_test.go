package result_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

func validate(t *testing.T, document []byte) error {
	t.Helper()
	source, err := jsonschema.UnmarshalJSON(strings.NewReader(result.Schema))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("result.schema.json", source); err != nil {
		t.Fatal(err)
	}
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("result.schema.json").Validate(instance)
}

func TestEveryKindOfResultFitsTheSchema(t *testing.T) {
	pool, err := result.Pool([]*result.Result{small().Result(t)})
	if err != nil {
		t.Fatal(err)
	}
	troubled := elaborate()
	troubled.Virtual, troubled.Rules = false, []string{"rewind.max < 1s"}
	troubled.Play = func(b bot) { resulttest.Typical(b); b.Observe(metric.RTT, 2*second, -1) }
	troubled.Edit = func(o *result.Outcome) {
		o.Partial, o.Elapsed, o.Notes = true, 3*second, []string{"a note"}
		o.Run.Faults, o.Run.CanCarry, o.Run.LongestStall = []string{"a fault"}, 5, result.Seconds(ms)
		o.Events = []result.Span{{Name: "outage", Until: second}}
		o.Ticks = &result.TickProfile{Systems: []result.SystemShare{{}}, Slowest: []result.SlowTick{{WaitedMs: new(0.5), Trace: "a.trace"}}}
	}
	for name, r := range map[string]*result.Result{
		"pool": pool, "troubled": troubled.Result(t), "shard": small().Shards(t, 2)[0],
		"ramp":  ramp(func(bots int) float64 { return float64(bots * bots) }).Result(t),
		"empty": resulttest.Run{}.Layout(t).Result(result.Outcome{Ticks: &result.TickProfile{}}),
	} {
		if err := validate(t, encode(t, r)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if validate(t, bytes.Replace(encode(t, pool), []byte(`"count":`), []byte(`"count":-`), 1)) == nil {
		t.Error("the schema takes a negative count")
	}
}
