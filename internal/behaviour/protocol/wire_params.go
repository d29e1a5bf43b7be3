package protocol

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
	"github.com/loadbot-project/loadbot/internal/config"
)

// wireTypes is indexed by pb.Param_Type.
var wireTypes = []config.Type{
	pb.Param_TYPE_BOOLEAN: config.TypeBool, pb.Param_TYPE_INTEGER: config.TypeInt, pb.Param_TYPE_NUMBER: config.TypeNumber,
	pb.Param_TYPE_TEXT: config.TypeText, pb.Param_TYPE_DURATION: config.TypeDuration, pb.Param_TYPE_DURATION_RANGE: config.TypeRange,
	pb.Param_TYPE_LIST: config.TypeList, pb.Param_TYPE_MAPPING: config.TypeMap,
}

func encodeDescription(d behaviour.Description) *pb.Behaviour {
	encoded := &pb.Behaviour{Name: d.Name, Description: d.Help}
	for _, p := range d.Params {
		encoded.Params = append(encoded.Params, &pb.Param{
			Name: p.Name, Type: pb.Param_Type(slices.Index(wireTypes, p.Type)), Description: p.Help,
			Default: p.Default, Min: p.Min, Max: p.Max, Choices: p.Choices,
		})
	}
	return encoded
}

// DecodeDescriptions reads and checks what a plugin offers.
func DecodeDescriptions(response *pb.DescribeResponse) ([]behaviour.Description, error) {
	var offers []behaviour.Description
	for _, b := range response.Behaviours {
		d, err := decodeDescription(b)
		if err != nil {
			return nil, fmt.Errorf("behaviour %s: %w", units.Quote(b.Name), err)
		}
		offers = append(offers, d)
	}
	return offers, behaviour.CheckOffers(offers)
}

func decodeDescription(b *pb.Behaviour) (behaviour.Description, error) {
	d := behaviour.Description{Name: b.Name, Help: b.Description, Params: []config.Key{}}
	for _, p := range b.Params {
		if p.Type <= 0 || int(p.Type) >= len(wireTypes) {
			return d, behaviour.Under(p.Name, fmt.Errorf("its type is %v, which this loadbot does not know", p.Type))
		}
		d.Params = append(d.Params, config.Key{
			Name: p.Name, Type: wireTypes[p.Type], Help: p.Description,
			Default: p.Default, Min: p.Min, Max: p.Max, Choices: p.Choices,
		})
	}
	return d, nil
}

// EncodeParams checks what the user gave and adds the defaults, so that a
// plugin in any language gets typed values and parses nothing.
func EncodeParams(params []config.Key, given *config.Value, tick time.Duration) (map[string]*pb.Value, error) {
	encoded := map[string]*pb.Value{}
	return encoded, behaviour.Decode(given, tick, func(d *config.Decoder, given *config.Value) {
		for i, v := range d.Given(given, "", params) {
			if v != nil {
				encoded[params[i].Name] = encodeParam(d, params[i], v)
			}
		}
	})
}

func encodeParam(d *config.Decoder, p config.Key, v *config.Value) *pb.Value {
	var parsed any
	switch p.Type {
	case config.TypeList:
		v = &config.Value{Kind: config.List, Items: d.List(v, p.Name)}
	case config.TypeMap:
		d.IsBlock(v, p.Name)
	default:
		config.Read(d, &parsed, p.Parse, v, p.Name)
	}
	encoded := encodeValue(v)
	switch parsed := parsed.(type) {
	case string:
		encoded.Text = parsed
	case bool:
		encoded.Typed = &pb.Value_Boolean{Boolean: parsed}
	case int:
		encoded.Typed = &pb.Value_Integer{Integer: int64(parsed)}
	case float64:
		encoded.Typed = &pb.Value_Number{Number: parsed}
	case play.Duration:
		encoded.Typed = &pb.Value_Duration{Duration: encodeDuration(parsed)}
	case play.Range:
		encoded.Typed = &pb.Value_DurationRange{DurationRange: &pb.DurationRange{Low: encodeDuration(parsed.Low), High: encodeDuration(parsed.High)}}
	}
	return encoded
}

func encodeDuration(d play.Duration) *pb.Duration {
	return &pb.Duration{TimeNs: int64(d.Time), Ticks: d.Ticks}
}

func encodeValue(v *config.Value) *pb.Value {
	switch v.Kind {
	case config.Scalar:
		return &pb.Value{Text: v.Text}
	case config.List:
		list := &pb.List{}
		for _, item := range v.Items {
			list.Items = append(list.Items, encodeValue(item))
		}
		return &pb.Value{Typed: &pb.Value_List{List: list}}
	case config.Map:
		mapping := &pb.Mapping{Items: map[string]*pb.Value{}}
		for _, item := range v.Items {
			mapping.Items[item.Key] = encodeValue(item)
		}
		return &pb.Value{Typed: &pb.Value_Mapping{Mapping: mapping}}
	}
	return &pb.Value{Typed: &pb.Value_Null{Null: true}}
}

// decodeValue goes back to the user's spelling, so that a Go plugin reads its
// parameters with the very code that a built-in does.
func decodeValue(v *pb.Value) *config.Value {
	switch typed := v.GetTyped().(type) {
	case *pb.Value_Null:
		return &config.Value{}
	case *pb.Value_Mapping:
		return decodeMapping(typed.Mapping.GetItems())
	case *pb.Value_List:
		list := &config.Value{Kind: config.List}
		for _, item := range typed.List.GetItems() {
			list.Items = append(list.Items, decodeValue(item))
		}
		return list
	}
	return &config.Value{Kind: config.Scalar, Text: v.GetText()}
}

func decodeMapping(items map[string]*pb.Value) *config.Value {
	mapping := &config.Value{Kind: config.Map}
	for _, key := range slices.Sorted(maps.Keys(items)) {
		mapping.Items = append(mapping.Items, decodeValue(items[key]).As(key))
	}
	return mapping
}
