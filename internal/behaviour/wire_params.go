package behaviour

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour/pb"
)

// wireTypes is indexed by pb.Param_Type.
var wireTypes = []Type{
	pb.Param_TYPE_BOOLEAN: TypeBool, pb.Param_TYPE_INTEGER: TypeInt, pb.Param_TYPE_NUMBER: TypeNumber,
	pb.Param_TYPE_TEXT: TypeText, pb.Param_TYPE_DURATION: TypeDuration, pb.Param_TYPE_DURATION_RANGE: TypeRange,
	pb.Param_TYPE_LIST: TypeList, pb.Param_TYPE_MAPPING: TypeMap,
}

func encodeDescription(d Description) *pb.Behaviour {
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
func DecodeDescriptions(response *pb.DescribeResponse) ([]Description, error) {
	if len(response.Behaviours) == 0 {
		return nil, errors.New("it offers no behaviours")
	}
	var all []Description
	taken := names{}
	for _, b := range response.Behaviours {
		d, err := decodeDescription(b)
		if err == nil {
			err = taken.claim(d.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("behaviour %s: %w", units.Quote(b.Name), err)
		}
		all = append(all, d)
	}
	return all, nil
}

func decodeDescription(b *pb.Behaviour) (Description, error) {
	d := Description{Name: b.Name, Help: b.Description, Params: []Param{}}
	for _, p := range b.Params {
		if p.Type <= 0 || int(p.Type) >= len(wireTypes) {
			return d, Under(p.Name, fmt.Errorf("its type is %v, which this loadbot does not know", p.Type))
		}
		d.Params = append(d.Params, Param{
			Name: p.Name, Type: wireTypes[p.Type], Help: p.Description,
			Default: p.Default, Min: p.Min, Max: p.Max, Choices: p.Choices,
		})
	}
	return d, validate(d.Params)
}

// EncodeParams checks what the user gave and adds the defaults, so that a
// plugin in any language gets typed values and parses nothing.
func EncodeParams(params []Param, given Value, tick time.Duration) (map[string]*pb.Value, error) {
	encoded := map[string]*pb.Value{}
	return encoded, visit(params, given, func(i int, v Value) (err error) {
		if p := params[i]; v.Kind != Null {
			encoded[p.Name], err = p.encode(p.asList(v), tick)
		}
		return err
	})
}

func (p Param) encode(v Value, tick time.Duration) (*pb.Value, error) {
	parsed, err := p.parse(v, tick)
	if err != nil {
		return nil, err
	}
	encoded := encodeValue(v)
	switch p.Type {
	case TypeBool:
		encoded.Typed = &pb.Value_Boolean{Boolean: parsed.boolean}
	case TypeInt:
		encoded.Typed = &pb.Value_Integer{Integer: int64(parsed.integer)}
	case TypeNumber:
		encoded.Typed = &pb.Value_Number{Number: parsed.number}
	case TypeDuration:
		encoded.Typed = &pb.Value_Duration{Duration: encodeDuration(parsed.span.Low)}
	case TypeRange:
		encoded.Typed = &pb.Value_DurationRange{DurationRange: &pb.DurationRange{
			Low: encodeDuration(parsed.span.Low), High: encodeDuration(parsed.span.High),
		}}
	}
	return encoded, nil
}

func encodeDuration(d play.Duration) *pb.Duration {
	return &pb.Duration{TimeNs: int64(d.Time), Ticks: d.Ticks}
}

func encodeValue(v Value) *pb.Value {
	switch v.Kind {
	case Scalar:
		return &pb.Value{Text: v.Text}
	case List:
		list := &pb.List{}
		for _, item := range v.Items {
			list.Items = append(list.Items, encodeValue(item))
		}
		return &pb.Value{Typed: &pb.Value_List{List: list}}
	case Map:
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
func decodeValue(v *pb.Value) Value {
	switch typed := v.GetTyped().(type) {
	case *pb.Value_Null:
		return Value{}
	case *pb.Value_Mapping:
		return decodeMapping(typed.Mapping.GetItems())
	case *pb.Value_List:
		list := Value{Kind: List}
		for _, item := range typed.List.GetItems() {
			list.Items = append(list.Items, decodeValue(item))
		}
		return list
	}
	return Value{Kind: Scalar, Text: v.GetText()}
}

func decodeMapping(items map[string]*pb.Value) Value {
	mapping := Value{Kind: Map}
	for _, key := range slices.Sorted(maps.Keys(items)) {
		item := decodeValue(items[key])
		item.Key = key
		mapping.Items = append(mapping.Items, item)
	}
	return mapping
}
