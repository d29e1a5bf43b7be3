package protocol

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/batch"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
)

// A service is the plugin's side of the protocol.
type service struct {
	pb.UnimplementedBehaviourServiceServer
	definitions []behaviour.Definition
	// connected is called on loadbot's first call.
	connected func()

	mu     sync.Mutex
	groups map[uint32]*group
	bots   map[uint64]play.Behaviour
}

type group struct {
	name    string
	schema  play.Schema
	factory behaviour.Factory
}

func newService(definitions []behaviour.Definition, connected func()) *service {
	return &service{
		definitions: definitions, connected: sync.OnceFunc(connected),
		groups: map[uint32]*group{}, bots: map[uint64]play.Behaviour{},
	}
}

func (s *service) Describe(context.Context, *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	s.connected()
	response := &pb.DescribeResponse{}
	for _, d := range s.definitions {
		response.Behaviours = append(response.Behaviours, encodeDescription(d.Describe()))
	}
	return response, nil
}

func (s *service) Prepare(_ context.Context, request *pb.PrepareRequest) (_ *pb.PrepareResponse, err error) {
	defer survivePanic(request.Behaviour, &err)
	for _, d := range s.definitions {
		if d.Describe().Name != request.Behaviour {
			continue
		}
		g := &group{name: request.Behaviour, schema: decodeSchema(request.Schema)}
		if g.factory, err = d.Prepare(g.schema, decodeMapping(request.Params), time.Duration(request.TickNs)); err != nil {
			return refusal(err), nil
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.groups[request.Group] = g
		return &pb.PrepareResponse{}, nil
	}
	return nil, fmt.Errorf("no behaviour is named %q", request.Behaviour)
}

// refusal tells of the first fault, which is all that the protocol has room for.
func refusal(err error) *pb.PrepareResponse {
	response := &pb.PrepareResponse{}
	err = behaviour.Faults(err)[0]
	if blamed, ok := errors.AsType[*behaviour.ParamError](err); ok {
		response.Param, err = blamed.Path, blamed.Err
	}
	if response.Refusal = err.Error(); response.Refusal == "" {
		response.Refusal = "refused without a reason"
	}
	return response
}

// A scratch is the memory that one call works in.
type scratch struct {
	request, response []byte
	view              play.View
	plan              play.Plan
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (s *service) planBatch(call *scratch) error {
	call.response = call.response[:0]
	released, err := batch.ReadRequest(call.request, &call.view, func(asker batch.Asker) error {
		call.plan = play.Plan{Steps: call.plan.Steps[:0]}
		if err := s.answer(asker, &call.view, &call.plan); err != nil {
			return err
		}
		call.response = batch.AppendPlan(call.response, asker.Bot, &call.plan)
		return nil
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, bot := range released {
		delete(s.bots, bot)
	}
	return err
}

func (s *service) answer(asker batch.Asker, view *play.View, plan *play.Plan) (err error) {
	s.mu.Lock()
	g, bot := s.groups[asker.Group], s.bots[asker.Bot]
	s.mu.Unlock()
	if g == nil {
		return fmt.Errorf("group %d was never prepared", asker.Group)
	}

	defer survivePanic(g.name, &err)
	if bot == nil {
		bot = g.factory(behaviour.Random(asker.Seed))
		s.mu.Lock()
		s.bots[asker.Bot] = bot
		s.mu.Unlock()
	}
	bot.Plan(view, plan)
	return behaviour.CheckPlan(g.name, plan, &g.schema)
}

// survivePanic puts a panic's own words in the verdict, and its stack in the log.
func survivePanic(name string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("behaviour %s panicked: %v", name, cause)
		fmt.Fprintf(os.Stderr, "%v\n%s", *err, debug.Stack())
	}
}
