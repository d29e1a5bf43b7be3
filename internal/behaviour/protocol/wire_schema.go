package protocol

import (
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
)

// EncodeSchema returns the schema as a message.
func EncodeSchema(s play.Schema) *pb.Schema {
	return &pb.Schema{
		Game: s.Game, HasX: s.Dimensions.X, HasY: s.Dimensions.Y, HasZ: s.Dimensions.Z,
		Buttons: s.Buttons, Stats: s.Stats, Events: s.Events, Kinds: s.Kinds,
	}
}

func decodeSchema(s *pb.Schema) play.Schema {
	return play.Schema{
		Game: s.GetGame(), Dimensions: play.Dimensions{X: s.GetHasX(), Y: s.GetHasY(), Z: s.GetHasZ()},
		Buttons: s.GetButtons(), Stats: s.GetStats(), Events: s.GetEvents(), Kinds: s.GetKinds(),
	}
}
