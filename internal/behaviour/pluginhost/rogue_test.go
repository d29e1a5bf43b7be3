//go:build unix

package pluginhost

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
	"github.com/loadbot-project/loadbot/plugins"
)

// The test binary plays the plugins of these tests, when its first argument
// is a key of Roles. Each runs in a folder made by PluginDir.
var Roles = map[string]func(){"rogue": serveRogue, "careless": serveCareless}

// Self is the test binary.
var Self, _ = os.Executable()

// FloodBytes is how much the flood trick prints.
const FloodBytes = 128 << 20

// PluginDir returns a folder for plugins to run in, and fails the test if one
// of them, or a process that it started, is left at the end.
func PluginDir(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	tb.Cleanup(func() {
		alive, err := os.Open(filepath.Join(dir, "alive"))
		if err != nil {
			return // no rogue was started
		}
		defer alive.Close()
		Eventually(tb, "every plugin process has ended", func() bool {
			return syscall.Flock(int(alive.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
		})
	})
	return dir
}

// Eventually waits for what a busy machine may take long over.
func Eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("it never came about that %s", what)
		}
	}
}

// A rogue speaks the protocol without package plugins, as one in another
// language would. It plays well until the time in its parameter "after", and
// then does the trick that its behaviour is named for.
type rogue struct {
	pb.UnimplementedBehaviourServiceServer
	trick   string
	after   int64
	once    sync.Once
	printed atomic.Int64
}

// tricks spoil a good answer.
var tricks = map[string]func(*pb.PlanResponse){
	"none":   func(*pb.PlanResponse) {},
	"crash":  func(*pb.PlanResponse) { fmt.Fprintln(os.Stderr, "out of cheese"); os.Exit(7) },
	"freeze": func(*pb.PlanResponse) { _ = syscall.Kill(os.Getpid(), syscall.SIGSTOP); time.Sleep(time.Minute) },
	"slow":   func(*pb.PlanResponse) { time.Sleep(3 * time.Second) },
	"wait": func(*pb.PlanResponse) {
		for _, err := os.Stat("go-on"); err != nil; _, err = os.Stat("go-on") {
			time.Sleep(2 * time.Millisecond)
		}
	},
	"remember": func(r *pb.PlanResponse) { r.Plans[0].Steps[0].Ticks++ }, // in its first answer alone
	"flood":    func(*pb.PlanResponse) {},                                // see flood
	"nan-aim": func(r *pb.PlanResponse) {
		r.Plans[0].Steps[0].Aim = &pb.Step_AimPoint{AimPoint: &pb.Vec{Y: math.NaN()}}
	},
	"nan-error":   func(r *pb.PlanResponse) { r.Plans[0].Steps[0].AimError = math.NaN() },
	"endless-run": func(r *pb.PlanResponse) { r.Plans[0].Steps[0].Move.X = math.Inf(1) },
	"no-ticks":    func(r *pb.PlanResponse) { r.Plans[0].Steps[0].Ticks = 0 },
	"no-steps":    func(r *pb.PlanResponse) { r.Plans[0].Steps = nil },
	"no-plan":     func(r *pb.PlanResponse) { r.Plans = r.Plans[1:] },
	"two-plans":   func(r *pb.PlanResponse) { r.Plans = append(r.Plans, r.Plans[0]) },
	"odd-button":  func(r *pb.PlanResponse) { r.Plans[0].Steps[0].Buttons = 1 << 31 },
	"odd-event":   func(r *pb.PlanResponse) { r.Plans[0].Wake = 1 << 31 },
	"unknown-bot": func(r *pb.PlanResponse) { r.Plans[0].Bot = 123456 },
	"huge-plan":   func(r *pb.PlanResponse) { r.Plans[0].Steps = slices.Repeat(r.Plans[0].Steps, 5000) },
	"vast-plan": func(r *pb.PlanResponse) {
		r.Plans[0].Steps = slices.Repeat([]*pb.Step{{Move: &pb.Vec{X: 1, Y: 1, Z: 1}, AimError: 1}}, behaviour.AnswerBytesMax/36)
	},
}

func serveRogue() {
	// The lock is held for as long as the rogue or its child lives.
	alive, err := os.Create("alive")
	helper := exec.Command("sleep", "120")
	helper.ExtraFiles = []*os.File{alive}
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(err, listenErr, syscall.Flock(int(alive.Fd()), syscall.LOCK_SH), helper.Start()); err != nil {
		panic(err)
	}
	defer alive.Close()

	server := grpc.NewServer()
	pb.RegisterBehaviourServiceServer(server, &rogue{})
	fmt.Printf("a banner before the handshake\n1|1|tcp|%s|grpc\n", listener.Addr())
	_ = server.Serve(listener)
}

func (*rogue) Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	fmt.Fprintf(os.Stderr, "my environment is\n")
	for _, variable := range os.Environ() {
		fmt.Fprintln(os.Stderr, variable)
	}
	fmt.Fprintln(os.Stderr, "rogue is ready")
	var offers []*pb.Behaviour
	for name := range tricks {
		offers = append(offers, &pb.Behaviour{Name: name, Params: []*pb.Param{{Name: "after", Type: pb.Param_TYPE_DURATION, Default: "0s"}}})
	}
	return &pb.DescribeResponse{Behaviours: offers}, nil
}

func (r *rogue) Prepare(_ context.Context, request *pb.PrepareRequest) (*pb.PrepareResponse, error) {
	r.trick, r.after = request.Behaviour, request.Params["after"].GetDuration().GetTimeNs()
	return &pb.PrepareResponse{}, nil
}

func (r *rogue) Plan(_ context.Context, request *pb.PlanRequest) (*pb.PlanResponse, error) {
	fmt.Fprintf(os.Stderr, "%d questions, %d released\n", len(request.Questions), len(request.Released))
	if r.trick == "flood" {
		r.flood()
	}
	response, due := &pb.PlanResponse{}, false
	for _, q := range slices.Backward(request.Questions) {
		due = due || q.View.TimeNs >= r.after
		response.Plans = append(response.Plans, &pb.Plan{Bot: q.Bot, Steps: []*pb.Step{{Ticks: 20, Move: &pb.Vec{X: float64(q.Seed % 1000)}}}})
	}
	if due {
		r.once.Do(func() {
			_ = os.WriteFile("tricked", nil, 0o600)
			tricks[r.trick](response)
		})
	}
	return response, nil
}

// flood prints a part in each call, so that no call is slow: long lines on one
// stream, and a line with no end on the other.
func (r *rogue) flood() {
	const part = 2 << 20
	if r.printed.Add(2*part) > FloodBytes {
		_ = os.WriteFile("flooded", nil, 0o600)
		return
	}
	_, _ = os.Stdout.Write(make([]byte, part))
	_, _ = os.Stderr.Write(bytes.Repeat(fmt.Appendf(nil, "%-1023s\n", "log"), part>>10))
}

// serveCareless is a Go plugin whose author has slipped.
func serveCareless() {
	type params struct {
		MaxRange float64 `key:"maxRange" default:"10" min:"1" help:"how far it shoots"`
	}
	define := func(name string, plan plugins.Func) plugins.Definition {
		return plugins.Define(name, "has a bug", func(_ play.Schema, p params) (plugins.Factory, error) {
			if p.MaxRange == 13 {
				return nil, plugins.ParamErrorf("maxRange", "that is unlucky")
			}
			return func(*rand.Rand) play.Behaviour { return plan }, nil
		})
	}
	plugins.Serve(
		define("panic", func(view *play.View, plan *play.Plan) { plan.Steps[len(view.Others)].Ticks = 1 }),
		define("nan", func(_ *play.View, plan *play.Plan) {
			plan.Steps = append(plan.Steps, play.Step{Ticks: 1, Aim: play.Aim{Mode: play.AtPoint, Point: play.Vec{X: math.NaN()}}})
		}),
		define("exit", func(*play.View, *play.Plan) { fmt.Println("last words"); os.Exit(0) }),
	)
}
