package profiles

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// options is a profile's options block, which its driver decodes.
type options struct {
	block   *Value
	path    string
	profile *Profile
}

// forDriver describes the run to its driver.
func (p *Profile) forDriver() *driver.Run {
	run := &driver.Run{Allows: p.Allows, Groups: make([]driver.Group, len(p.Groups))}
	for i, g := range p.Groups {
		if run.Groups[i] = (driver.Group{Name: g.Name, Bots: g.Bots}); g.options != nil {
			run.Groups[i].Options = options{g.options.over(p.options), "groups." + g.Name + ".options", p}
		}
	}
	return run
}

var secretName = regexp.MustCompile(`(?i)password|secret|token`)

func isSecret(option *Value) bool { return option.fromVariable() && secretName.MatchString(option.Key) }

// optionsBlock leaves out of a written profile the secrets that came from variables.
// They were kept out of files, and results are passed around.
func optionsBlock(into **Value) codec {
	c := untouched(into)
	c.write = func(*writer) *Value {
		return &Value{Kind: Map, Items: slices.DeleteFunc(slices.Clone((*into).items()), isSecret)}
	}
	return c
}

// Decode fills the struct that into points to, as driver.Options describes.
func (o options) Decode(into any) error {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("options are decoded into a pointer to a struct, not %T", into)
	}
	if o.block == nil {
		return nil
	}
	r := &resolver{profile: o.profile}
	if len(optionFields(target.Elem())) == 0 {
		first := o.block.Items[0]
		r.add(first.Pos, o.path, "unknown key %s: the %s driver takes no options", units.Quote(first.Key), units.Printable(o.profile.Driver))
	} else {
		readOption(target.Elem(), r, o.block, o.path)
	}
	return r.err()
}

// optionFields gives the fields of a struct that have a key tag.
func optionFields(target reflect.Value) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(target.Type()) {
		if name := f.Tag.Get("key"); name != "" && f.IsExported() {
			read := func(r *resolver, v *Value, path string) { readOption(target.FieldByIndex(f.Index), r, v, path) }
			fields = append(fields, field{name, f.Tag.Get("help"), codec{read: read}})
		}
	}
	return fields
}

// readOption stores v in target, with the codec that suits its type.
func readOption(target reflect.Value, r *resolver, v *Value, path string) {
	switch kind := target.Kind(); {
	case target.Type() == reflect.TypeFor[time.Duration]():
		duration(target.Addr().Interface().(*time.Duration), 0, maxDuration).read(r, v, path)
	case kind == reflect.Bool:
		b := target.Bool()
		flag(&b).read(r, v, path)
		target.SetBool(b)
	case kind == reflect.Int:
		n := int(target.Int())
		count(&n, math.MinInt, math.MaxInt).read(r, v, path)
		target.SetInt(int64(n))
	case kind == reflect.Float64:
		x := target.Float()
		number(&x, math.Inf(-1), math.Inf(1)).read(r, v, path)
		target.SetFloat(x)
	case kind == reflect.String:
		if r.isScalar(v, path) {
			target.SetString(v.Text)
		}
	case kind == reflect.Struct:
		r.readBlock(optionFields(target), v, path)
	case kind == reflect.Slice:
		readOptionList(target, r, v, path)
	case kind == reflect.Map && target.Type().Key().Kind() == reflect.String:
		readOptionMap(target, r, v, path)
	default:
		r.add(v.Pos, path, "the driver declares this option as %s, which a profile cannot hold", target.Type())
	}
}

// readOptionList replaces the default list. One item may stand alone.
func readOptionList(target reflect.Value, r *resolver, v *Value, path string) {
	items := v.Items
	if v.Kind == Scalar || v.Kind == Map {
		items = []*Value{v}
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		readOption(target.Index(i), r, item, joinKey(path, strconv.Itoa(i)))
	}
}

// readOptionMap replaces the default map, which the driver may share.
func readOptionMap(target reflect.Value, r *resolver, v *Value, path string) {
	target.Set(reflect.MakeMap(target.Type()))
	r.readNamed(v, path, func(item *Value, path string) {
		element := reflect.New(target.Type().Elem()).Elem()
		readOption(element, r, item, path)
		target.SetMapIndex(reflect.ValueOf(item.Key).Convert(target.Type().Key()), element)
	})
}
