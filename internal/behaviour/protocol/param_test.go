package protocol_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/behaviourtest"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
	"github.com/loadbot-project/loadbot/internal/behaviour/protocol"
	"github.com/loadbot-project/loadbot/internal/config"
)

type everyType struct {
	Brave    bool           `key:"brave" default:"true"`
	Lives    int            `key:"lives" default:"3" min:"1" max:"9"`
	MaxRange float64        `key:"maxRange"`
	Weapon   string         `key:"weapon" default:"gun" choices:"gun,bow"`
	Pause    *play.Duration `key:"pause"`
	Burst    play.Range     `key:"burst" default:"4 ticks..1s" min:"2 ticks"`
	Route    []waypoint     `key:"route"`
	Tags     []string       `key:"tags"`
}

type waypoint struct {
	X float64 `key:"x" default:"7"`
}

func define[P any](got *P) behaviour.Definition {
	return behaviour.Define("sample", "", func(_ play.Schema, p P) (behaviour.Factory, error) {
		*got = p
		return nil, nil
	})
}

func decode(params string) (got everyType, err error) {
	_, err = define(&got).Prepare(behaviourtest.Shooter, behaviourtest.Params(params), behaviourtest.Tick)
	return got, err
}

func encode(params string) (map[string]*pb.Value, error) {
	return protocol.EncodeParams(define(new(everyType)).Describe().Params, behaviourtest.Params(params), behaviourtest.Tick)
}

const everyValue = `{brave: false, lives: "9", maxRange: 2.5, weapon: bow, pause: 3 ticks, burst: 80 ms, route: [{x: 1}, {}], tags: a}`

func TestParamsAreDecoded(t *testing.T) {
	defaults := everyType{
		Brave: true, Lives: 3, Weapon: "gun", Burst: play.Range{Low: play.Duration{Ticks: 4}, High: play.Duration{Time: time.Second}},
	}
	burst := play.Duration{Time: 80 * time.Millisecond}
	for params, want := range map[string]everyType{
		"":         defaults,
		"lives: ~": defaults,
		everyValue: {
			Lives: 9, MaxRange: 2.5, Weapon: "bow", Pause: &play.Duration{Ticks: 3}, Burst: play.Range{Low: burst, High: burst},
			Route: []waypoint{{1}, {7}}, Tags: []string{"a"},
		},
	} {
		got, err := decode(params)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v (-want +got):\n%s", params, err, diff)
		}
	}
}

func TestOtherLanguagesGetTypedParams(t *testing.T) {
	got, err := encode("{max-range: 2.5, pause: 80ms, tags: a}")
	want := map[string]*pb.Value{
		"brave":    {Text: "true", Typed: &pb.Value_Boolean{Boolean: true}},
		"lives":    {Text: "3", Typed: &pb.Value_Integer{Integer: 3}},
		"maxRange": {Text: "2.5", Typed: &pb.Value_Number{Number: 2.5}},
		"weapon":   {Text: "gun"},
		"pause":    {Text: "80ms", Typed: &pb.Value_Duration{Duration: &pb.Duration{TimeNs: 80e6}}},
		"burst": {Text: "4 ticks..1s", Typed: &pb.Value_DurationRange{
			DurationRange: &pb.DurationRange{Low: &pb.Duration{Ticks: 4}, High: &pb.Duration{TimeNs: 1e9}},
		}},
		"tags": {Typed: &pb.Value_List{List: &pb.List{Items: []*pb.Value{{Text: "a"}}}}},
	}
	if diff := cmp.Diff(want, got, protocmp.Transform()); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
}

var badParams = map[string]string{
	"[1]":                  "expected a block of keys",
	"{lives: 1, Lives: 2}": `the key "Lives" is already set`,
	"maxRnage: 1":          `unknown key "maxRnage": did you mean "maxRange"?`,
	"lives: 0":             `parameter lives: 0 is too small: write 1 or more`,
	"lives: 10":            `parameter lives: 10 is above the limit of 9`,
	"lives: 2.9":           "parameter lives: ",
	"lives: [1]":           "parameter lives: expected one value",
	"brave: maybe":         "parameter brave: ",
	"maxRange: NaN":        "parameter maxRange: ",
	"weapon: axe":          `parameter weapon: expected gun or bow, not "axe"`,
	"pause: 30":            "parameter pause: ",
	"pause: 1s..2s":        "parameter pause: expected one duration",
	"pause: 200h":          "above the limit of 7 days",
	"burst: 10ms..1s":      "write 2 ticks or more",
	"route: {x: 1}":        "parameter route: expected a list",
	"{lives: 0, brave: 7}": "\nparameter lives: ",
}

func TestBadParamsAreNamedInAndOutOfProcess(t *testing.T) {
	for params, want := range badParams {
		_, inside := decode(params)
		_, outside := encode(params)
		if inside == nil || !strings.Contains(inside.Error(), want) || fmt.Sprint(outside) != inside.Error() {
			t.Errorf("%s\n in process: %v\nfor a plugin: %v\n       want: %s", params, inside, outside, want)
		}
	}
}

func TestNamesThatDifferOnlyInCaseStayApart(t *testing.T) {
	for written, want := range map[string]int{"range": 0, "Range": 1, "RANGE": -1, "max_speed": 2, "speed": -1} {
		if got := config.Index([]string{"range", "Range", "maxSpeed"}, written); got != want {
			t.Errorf("%s is name %d, want %d", written, got, want)
		}
	}
}

func TestLocate(t *testing.T) {
	params := behaviourtest.Params("lives: 1\nRoute:\n- x: 1\n- y: 2\n  x: 3\na.b: 1\n")
	for path, want := range map[string]string{
		"route.1.x": "params:5", "route.1.z": "params:4", "route.0": "params:3", "a.b": "params:6", "absent": "params:1",
	} {
		if got := params.Locate(path).String(); got != want {
			t.Errorf("%s is at %s, want %s", path, got, want)
		}
	}
}

func TestDefineRefusesAuthorsMistakes(t *testing.T) {
	type untagged struct{ Range float64 }
	type unfillable struct {
		Wait chan int `key:"wait"`
	}
	type badDefault struct {
		Wait play.Duration `key:"wait" default:"soon"`
	}
	type twice struct {
		A int `key:"a"`
		B int `key:"a"`
	}
	for want, mistake := range map[string]func(){
		"must be a struct": func() { define(new(int)) },
		"have a key tag":   func() { define(new(untagged)) },
		"is a chan int":    func() { define(new(unfillable)) },
		"soon":             func() { define(new(badDefault)) },
		"used twice":       func() { define(new(twice)) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got the panic %s, want %s", got, want)
				}
			}()
			mistake()
		}()
	}
}

func TestPluginsDescriptionsAreChecked(t *testing.T) {
	with := func(p *pb.Param) []*pb.Behaviour { return []*pb.Behaviour{{Name: "a", Params: []*pb.Param{p}}} }
	for want, offers := range map[string][]*pb.Behaviour{
		"offers no behaviours": nil,
		"used twice":           {{Name: "a"}, {Name: "a"}},
		"cannot be printed":    {{Name: "\x1b[2J"}},
		"does not know":        with(&pb.Param{Name: "p"}),
		"parameter p: ":        with(&pb.Param{Name: "p", Type: pb.Param_TYPE_NUMBER, Default: "many"}),
	} {
		if _, err := protocol.DecodeDescriptions(&pb.DescribeResponse{Behaviours: offers}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzParams holds that a Go plugin reads whatever a built-in would, alike.
func FuzzParams(f *testing.F) {
	f.Add(everyValue)
	for params := range badParams {
		f.Add(params)
	}
	f.Fuzz(func(t *testing.T, params string) {
		if !behaviourtest.IsSound(params) {
			return
		}
		want, err := decode(params)
		if err != nil {
			return
		}
		var got everyType
		encoded, err := encode(params)
		if err == nil {
			_, err = define(&got).Prepare(behaviourtest.Shooter, protocol.DecodeMapping(encoded), behaviourtest.Tick)
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("error %v (-built-in +plugin):\n%s", err, diff)
		}
	})
}
