package profiles

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// serverKey is the option that names a program to play on.
const serverKey = "server"

// NumberedGroups gives each group the numbers of its bots.
func (p *Profile) NumberedGroups() (all []driver.Group) {
	first, defaults := 0, usual().Defaults.Client
	for _, g := range p.Groups {
		all = append(all, driver.Group{Name: g.Name, First: first, Bots: g.Bots, Client: g.Client, Changed: changedKeys(g.Client, defaults)})
		first += g.Bots
	}
	return all
}

func changedKeys(client, defaults driver.ClientSettings) (keys []string) {
	for field, value := range reflect.ValueOf(client).Fields() {
		if !value.Equal(reflect.ValueOf(defaults).FieldByIndex(field.Index)) {
			keys = append(keys, "client."+field.Tag.Get("key"))
		}
	}
	return keys
}

func (p *Profile) settings(o options, groups []driver.Group) driver.Settings {
	return driver.Settings{Options: o, Server: p.Server, Dir: p.Dir, Run: driver.Run{Groups: groups, Allows: p.Allows}}
}

// Settings returns all that the profile says to its own driver.
func (p *Profile) Settings() driver.Settings { return p.Split(nil).Driver }

// GroupSettings returns what the profile says to the driver of a group that has its own, and where it names that.
func (p *Profile) GroupSettings(index int) (driver.Settings, config.Pos) {
	g := p.Groups[index]
	o := options{profile: p, driver: g.Driver, path: "groups." + g.Name + ".options", own: g.Options}
	return p.settings(o, p.NumberedGroups()[index:index+1]), g.written.Locate("driver")
}

// A Split is a profile's options, shared between its driver and whoever starts options.server.
type Split struct {
	// Driver's options lack those of the server's keys that it does not declare.
	Driver, Server driver.Settings
	// ServerLeft says, once the driver has decoded its options, that there is an options.server and that it is not the driver's.
	ServerLeft bool
	serverKeys []string
}

// Split takes the keys that go with options.server.
func (p *Profile) Split(serverKeys []string) *Split {
	s := &Split{ServerLeft: len(serverKeys) > 0 && p.Options.Item(serverKey) != nil, serverKeys: serverKeys}
	all := options{profile: p, driver: p.Driver, path: "options", inherited: p.Options}
	ofServer := all
	if s.ServerLeft {
		all.split = s
		ofServer.inherited = without(p.Options, func(key string) bool { return config.Index(serverKeys, key) < 0 })
	}
	var groups []driver.Group
	for i, group := range p.NumberedGroups() {
		if p.Groups[i].Options != nil {
			own := all
			own.path, own.own = "groups."+group.Name+".options", p.Groups[i].Options
			group.Options = own
		}
		if p.Groups[i].Driver == "" {
			groups = append(groups, group)
		}
	}
	s.Driver, s.Server = p.settings(all, groups), p.settings(ofServer, nil)
	return s
}

func without(block *config.Value, unwanted func(key string) bool) *config.Value {
	rest := *block
	rest.Items = slices.DeleteFunc(slices.Clone(block.Items), func(item *config.Value) bool { return unwanted(item.Key) })
	return &rest
}

// options is a block of options, which a driver decodes. A group's own lie over those that it inherits.
type options struct {
	profile        *Profile
	driver, path   string
	own, inherited *config.Value
	// split is nil unless some of the inherited may be for options.server alone.
	split *Split
}

// Decode fills the struct that into points to, as driver.Options describes.
func (o options) Decode(into any) error {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("options are decoded into a pointer to a struct, not %T", into)
	}
	block := o.inherited
	if o.split != nil {
		block = o.split.forDriver(block, target.Elem().Type())
	}
	if o.own != nil {
		block = o.own.Over(block)
	}
	d := config.Decoder{Tick: o.profile.Server.Tick, NoKeys: "the " + units.Printable(o.driver) + " driver takes no options"}
	d.Struct(into, cmp.Or(block, &config.Value{Pos: config.Pos{Source: o.profile.Name}}), o.path)
	return d.Err()
}

// forDriver leaves out of a block what is for options.server alone. A driver that declares that key keeps all.
func (s *Split) forDriver(block *config.Value, declaration reflect.Type) *config.Value {
	var declared []string
	for _, key := range config.Declared(declaration).Keys {
		declared = append(declared, key.Name)
	}
	if slices.Contains(declared, serverKey) {
		s.ServerLeft = false
		return block
	}
	return without(block, func(key string) bool { return config.Index(s.serverKeys, key) >= 0 && config.Index(declared, key) < 0 })
}
