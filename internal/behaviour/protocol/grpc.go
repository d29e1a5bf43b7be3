package protocol

import (
	"bytes"
	"context"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"

	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
)

// Window is gRPC's flow-control window at both ends. A fixed one that holds a
// whole batch spares each call the pings by which gRPC would find its size.
const Window = 4 << 20

// A codec lets package batch's bytes through, and encodes all else as usual.
type codec struct{ encoding.CodecV2 }

var batchCodec = codec{encoding.GetCodecV2(proto.Name)}

func (c codec) Marshal(message any) (mem.BufferSlice, error) {
	if raw, ok := message.([]byte); ok {
		return mem.BufferSlice{mem.SliceBuffer(raw)}, nil
	}
	return c.CodecV2.Marshal(message)
}

func (c codec) Unmarshal(data mem.BufferSlice, message any) error {
	if raw, ok := message.(*[]byte); ok {
		*raw = slices.Grow((*raw)[:0], data.Len())[:data.Len()]
		data.CopyTo(*raw)
		return nil
	}
	return c.CodecV2.Unmarshal(data, message)
}

// A Client is loadbot's side of the protocol.
type Client struct {
	pb.BehaviourServiceClient
	conn *grpc.ClientConn
}

// PlanBatch is Plan for package batch's bytes. It reuses the response's memory.
func (c *Client) PlanBatch(ctx context.Context, request []byte, response *[]byte) error {
	// gRPC may read a request after the call has ended, so it gets a copy.
	return c.conn.Invoke(ctx, pb.BehaviourService_Plan_FullMethodName, bytes.Clone(request), response, grpc.ForceCodecV2(batchCodec))
}

// register serves s, with planBatch in place of the generated Plan.
func (s *service) register(server *grpc.Server) {
	description := pb.BehaviourService_ServiceDesc
	description.Methods = slices.Clone(description.Methods)
	plan := slices.IndexFunc(description.Methods, func(m grpc.MethodDesc) bool { return m.MethodName == "Plan" })
	description.Methods[plan].Handler = func(_ any, _ context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		call := scratchPool.Get().(*scratch)
		defer scratchPool.Put(call)
		if err := receive(&call.request); err != nil {
			return nil, err
		}
		err := s.planBatch(call)
		return bytes.Clone(call.response), err
	}
	server.RegisterService(&description, s)
}
