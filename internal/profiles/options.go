package profiles

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// options is a profile's options block, which its driver decodes.
type options struct {
	block   *config.Value
	path    string
	profile *Profile
}

// forDriver describes the run to its driver.
func (p *Profile) forDriver() driver.Run {
	run := driver.Run{Allows: p.Allows, Groups: make([]driver.Group, len(p.Groups))}
	for i, g := range p.Groups {
		run.Groups[i] = driver.Group{Name: g.Name, Bots: g.Bots}
		if g.Options != nil {
			run.Groups[i].Options = options{g.Options.Over(p.Options), "groups." + g.Name + ".options", p}
		}
	}
	return run
}

var secretName = regexp.MustCompile(`(?i)password|secret|token`)

func isSecret(option *config.Value) bool {
	return fromVariable(option) && secretName.MatchString(option.Key)
}

// writeOptions leaves out of a written profile the secrets that came from variables.
// They were kept out of files, and results are passed around.
func writeOptions(_ *config.Encoder, options *config.Value) *config.Value {
	return config.Block(slices.DeleteFunc(slices.Clone(options.All()), isSecret)...)
}

// Decode fills the struct that into points to, as driver.Options describes.
func (o options) Decode(into any) error {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("options are decoded into a pointer to a struct, not %T", into)
	}
	d := config.Decoder{Tick: o.profile.Server.Tick, NoKeys: "the " + units.Printable(o.profile.Driver) + " driver takes no options"}
	d.Struct(into, cmp.Or(o.block, &config.Value{Pos: config.Pos{Source: o.profile.Name}}), o.path)
	return d.Err()
}
