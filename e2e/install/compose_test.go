//go:build linux && long

package install

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheComposeServicesWorkTogether(t *testing.T) {
	loadbot := unpack(t, t.TempDir())
	isolate(t)
	type project struct {
		Services map[string]struct {
			Command, Tmpfs []string
			Environment    map[string]string
			Volumes        []struct{ Source string }
		}
	}
	config := command(t, "docker-compose", "--file", filepath.Join(checkout, "compose.yaml"), "config", "--format", "json").
		with("LOADBOT_BOTS=12", "LOADBOT_DURATION=3s")
	services := decode[project](t, config.start().wait(0)).Services
	up := func(name string, args ...string) *process {
		c := newContainer(t, loadbot, "server", "bots")
		c.args = append(services[name].Command, args...)
		for variable, value := range services[name].Environment {
			c.env = append(c.env, variable+"="+value)
		}
		for _, dir := range services[name].Tmpfs {
			worldWritable(t, c.path(dir))
		}
		return c.start()
	}
	running := map[string]*process{"server": up("server").says("listening on")}
	running["bots"] = up("bots", "--json", "--no-thresholds", "--set=late_frames_allowed=100%")
	wantPlayed(t, running["bots"].wait(0), 12)

	scrapes := services["prometheus"].Volumes[0].Source
	run(t, "promtool", "check", "config", scrapes)
	text, err := os.ReadFile(scrapes)
	must(t, err)
	for name, p := range running {
		port := regexp.MustCompile(`metrics at http://(?:0\.0\.0\.0|\[::\])(:\d+)`).FindStringSubmatch(p.log())
		if port == nil || !strings.Contains(string(text), `"`+name+port[1]+`"`) {
			t.Errorf("Prometheus does not scrape the metrics of %s, which said:\n%.500s", name, p.log())
		}
	}
}
