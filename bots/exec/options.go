package exec

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver"
)

// options are the profile's, or a group's over those. A group cannot change one that is tagged shared.
// All that are not tagged client go with options.server, whatever the driver.
type options struct {
	Command        []string                  `key:"command" client:"" help:"The client, as a list of the program and its arguments."`
	JoinedWhen     string                    `key:"joined_when" client:"" help:"Text that a client prints once it is in the game. Without it, the server's first answer counts as joining, unless that is an HTTP error."`
	BotsPerProcess int                       `key:"bots_per_process" client:"" help:"How many bots one client process plays. Above 1, the process is told of each bot on its standard input."`
	Protocol       string                    `key:"protocol" shared:"" help:"The link carries both UDP and TCP, so udp or tcp only says which kind of port shows that the server is ready. With none, there is no link."`
	Links          string                    `key:"links" client:"" help:"With all, every socket of a client crosses its link. That is the default where it is possible. With address, only traffic to {address} does."`
	Direct         []string                  `key:"direct" client:"" help:"Destinations that stay off the link, each as HOST:PORT or as a host alone."`
	Server         []string                  `key:"server" shared:"" help:"A server to start first, as a list of the program and its arguments. It listens on a free loopback port, or at the profile's target."`
	BotsPerServer  int                       `key:"bots_per_server" shared:"" help:"Above 0, one server is started for each this many bots. The servers count as the targets server-0, server-1 and so on."`
	ReadyWhen      string                    `key:"ready_when" shared:"" help:"Text that the server prints once it is ready. On Linux it may be left out, and the server is then ready once it opens its port."`
	ReadyTimeout   time.Duration             `key:"ready_timeout" shared:"" help:"How long the server may take to be ready."`
	StopTimeout    time.Duration             `key:"stop_timeout" help:"How long a program may take to end before it is killed."`
	Env            []string                  `key:"env" help:"Environment variables for the programs, as a list. A name alone passes that variable on, and NAME=VALUE sets one."`
	Home           string                    `key:"home" help:"A folder that is copied for each process, as its HOME and as {home}."`
	PlayingWhen    string                    `key:"playing_when" shared:"" help:"Text that some program prints once the match has begun. The warm-up lasts until then."`
	Vars           map[string]string         `key:"vars" help:"Settings for the programs, which get them as {var.NAME} and as LOADBOT_VAR_NAME. The tune and hunt commands can vary them."`
	Metrics        []string                  `key:"metrics" help:"The standard metrics that the programs report."`
	CustomMetrics  map[string]declare.Custom `key:"custom_metrics" help:"The programs' own metrics, by name. There may be up to 100."`
	Preset         string                    `key:"preset" help:"Ready-made patterns for an engine's own log: quake3 or unreal."`
	Patterns       []patternOptions          `key:"patterns" help:"Regular expressions that turn lines into samples. There may be up to 100."`
	Log            string                    `key:"log" client:"" help:"A file that a client writes, which is read as it grows."`
	ServerLog      string                    `key:"server_log" shared:"" help:"A file that the server writes, which is read as it grows."`
	MayBeZero      []string                  `key:"may_be_zero" shared:"" help:"The metrics whose patterns a healthy run never matches."`
	Plans          bool                      `key:"plans" client:"" help:"With true, each view that a client prints is answered with a plan on its standard input."`
	Schema         declare.Schema            `key:"schema" client:"" shared:"" help:"The names that views and plans use."`
}

func decodeOptions(given driver.Options) (options, error) {
	o := options{BotsPerProcess: 1, ReadyTimeout: 30 * time.Second, StopTimeout: 2 * time.Second, Schema: declare.DefaultSchema()}
	if err := given.Decode(&o); err != nil {
		return o, err
	}
	switch {
	case o.BotsPerProcess < 1:
		return o, errors.New("options.bots_per_process: must be at least 1")
	case o.BotsPerProcess > 1 && o.JoinedWhen != "":
		return o, errors.New(`options.joined_when: it cannot tell the bots of one process apart: leave it out, and print {"joined": NUMBER} for each`)
	case o.BotsPerServer < 0:
		return o, errors.New("options.bots_per_server: must not be negative")
	case o.BotsPerServer > 0 && len(o.Server) == 0:
		return o, errors.New("options.bots_per_server: it counts the servers that options.server starts; for targets, use bots_per_target")
	case o.ServerLog != "" && len(o.Server) == 0:
		return o, errors.New("options.server_log: it is that of the server that options.server starts, and there is none")
	case o.ReadyTimeout <= 0:
		return o, errors.New("options.ready_timeout: must be more than 0")
	case o.StopTimeout < 0:
		return o, errors.New("options.stop_timeout: must not be negative")
	case len(o.Server) > 0 && o.ReadyWhen == "" && !canSeePorts:
		return o, errors.New("options.ready_when: on this system, give the text that the server prints once it is ready")
	}
	return o, o.checkLinks()
}

// checkSharedWith refuses a group's options that could only apply to the whole run.
func (o options) checkSharedWith(profile options) error {
	own, all := reflect.ValueOf(o), reflect.ValueOf(profile)
	for field := range own.Type().Fields() {
		_, shared := field.Tag.Lookup("shared")
		if shared && !reflect.DeepEqual(own.FieldByIndex(field.Index).Interface(), all.FieldByIndex(field.Index).Interface()) {
			return fmt.Errorf("options.%s: all groups share it: set it in the profile's own options", field.Tag.Get("key"))
		}
	}
	return nil
}
