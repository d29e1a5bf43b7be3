//go:build linux && long

package install

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/loadbot-project/loadbot/internal/dev/manual"
)

const fleet = `
bots: 50
duration: 3s
late_frames_allowed: 100%
join: {over: 100ms}
behaviour: {name: skirmish, process: true}
groups:
  home: {bots: 38, network: "pings/café $(HOME).txt"}
  train: {bots: 12, network: {recording: pings/lte.down, rtt: 40ms}}
thresholds:
  - bots_joined.count == 50
`

// saveFleet saves a profile with a recording in UTF-16 and a pair of traces.
func saveFleet(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	var pings, trace strings.Builder
	for i := range 200 {
		fmt.Fprintf(&pings, "Reply from 192.0.2.1: bytes=32 time=%dms TTL=57\r\n", 30+i*7%23)
		fmt.Fprintln(&trace, 5*i+5)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(pings.String())
	must(t, err)
	for name, text := range map[string]string{
		"fleet.yaml": fleet, "pings/café $(HOME).txt": utf16, "pings/lte.down": trace.String(), "pings/lte.up": trace.String(),
	} {
		write(t, filepath.Join(dir, name), []byte(text))
	}
	return filepath.Join(dir, "fleet.yaml")
}

// The steps share one cluster, and its network namespace is this goroutine's,
// so they are not subtests.
func TestManifestsOnARealAPIServer(t *testing.T) {
	c := startCluster(t)
	profile := saveFleet(t)
	c.shardsTestTheServer(profile)
	c.virtualShardsGiveTheDigestOfALocalRun(profile)
	c.aFailedShardIsNotRetriedAndSparesTheOthers()
	c.aHeldPodStaysUntilItsResultIsRead(profile)
	c.aSecretReachesThePod()
	c.aLargeDataFileBecomesNoVariable()
	c.sizeLimitsAreTheAPIServers()
	c.theManualsCommandsRun()
}

func (c *cluster) kube(args ...string) *process {
	c.t.Helper()
	return command(c.t, c.loadbot, append([]string{"kube", "--image=registry.example.com/loadbot:v1"}, args...)...)
}

func (c *cluster) applying(kube *process, flags ...string) *process {
	c.t.Helper()
	return c.kubectl(append([]string{"apply", "-f", "-"}, flags...)...).reading(kube.start().wait(0))
}

// startJob applies the manifests, and wants one pod for each index.
func (c *cluster) startJob(name string, shards int, kube *process) []pod {
	c.t.Helper()
	kube.Args = append(kube.Args, "--name="+name, "--shards="+strconv.Itoa(shards))
	c.applying(kube).start().wait(0)
	pods := c.awaitPods("job-name="+name, shards)
	slices.SortFunc(pods, func(a, b pod) int { return strings.Compare(a.index(), b.index()) })
	for i, p := range pods {
		if len(pods) != shards || p.index() != strconv.Itoa(i) {
			c.t.Fatalf("pod %d of %d has the index %q, want one pod for each of %d", i, len(pods), p.index(), shards)
		}
	}
	return pods
}

// awaitJob waits as the manual says to, and gives the Job's conditions.
func (c *cluster) awaitJob(name string) string {
	c.t.Helper()
	c.do("wait", "job/"+name, "--for=jsonpath={.status.conditions[0].status}=True", "--timeout="+testTimeout.String())
	return c.do("get", "job", name, "-o=jsonpath={.status.conditions[*].type}")
}

// play runs a Job's pods together, and merges their logs.
func (c *cluster) play(name string, pods []pod, hosts ...string) string {
	c.t.Helper()
	var containers []*container
	for _, p := range pods {
		containers = append(containers, c.container(p, hosts...))
	}
	var running []*process
	for _, box := range containers {
		running = append(running, box.start())
	}
	var logs string
	for i, p := range running {
		p.wait(0)
		logs += p.log()
		c.report(pods[i], succeeded)
	}
	if conditions := c.awaitJob(name); !strings.Contains(conditions, "SuccessCriteriaMet") {
		c.t.Errorf("the Job is %s, want it to have succeeded", conditions)
	}
	return command(c.t, c.loadbot, "report", "-", "--json").reading(logs).start().wait(0)
}

func (c *cluster) shardsTestTheServer(profile string) {
	pods := c.startJob("fleet", 3, c.kube(profile, "--with-server", "--start-at=6s", "--set=server.match_size=6"))
	service := decode[struct {
		Spec struct {
			Selector map[string]string
			Ports    []struct {
				Protocol         string
				Port, TargetPort int
			}
		}
	}](c.t, c.do("get", "service", "fleet-server", "-o=json")).Spec
	var selector []string
	for _, label := range slices.Sorted(maps.Keys(service.Selector)) {
		selector = append(selector, label+"="+service.Selector[label])
	}
	behind, port := c.awaitPods(strings.Join(selector, ","), 1), service.Ports[0]
	if len(behind) != 1 || port.Protocol != "UDP" || port.Port != port.TargetPort {
		c.t.Fatalf("the Service has %d pods and the port %+v, want one pod and the same UDP port on each side", len(behind), port)
	}
	server := c.container(behind[0]).start().says(fmt.Sprintf(":%d\n", port.TargetPort))

	merged := c.play("fleet", pods, "fleet-server")
	wantPlayed(c.t, merged, 50)
	must(c.t, server.Process.Signal(syscall.SIGTERM))
	server.wait(exitTerminated)

	// Otherwise the old pods' results would pass for those of the new profile.
	c.refuses(c.applying(c.kube(profile, "--name=fleet", "--shards=3", "--seed=2")), "immutable")
}

func (c *cluster) virtualShardsGiveTheDigestOfALocalRun(profile string) {
	// To kubectl's YAML, a bare no is false.
	merged := decode[result](c.t, c.play("no", c.startJob("no", 2, c.kube(profile, "--clock=virtual"))))
	local := decode[result](c.t, run(c.t, c.loadbot, "run", profile, "--clock=virtual", "--json"))
	if merged.Digest == "" || merged.Digest != local.Digest {
		c.t.Errorf("the pods' digest is %q, and that of a local run %q", merged.Digest, local.Digest)
	}
}

func (c *cluster) aFailedShardIsNotRetriedAndSparesTheOthers() {
	pods := c.startJob("unlucky", 2, c.kube("--json"))
	c.report(pods[0], failed)
	c.do("wait", "job/unlucky", "--for=jsonpath={.status.failed}=1", "--timeout="+testTimeout.String())
	c.report(pods[1], succeeded) // which fails if the pod has been deleted
	if conditions, left := c.awaitJob("unlucky"), c.pods("job-name=unlucky"); !strings.Contains(conditions, "Fail") || len(left) != 2 {
		c.t.Errorf("the Job is %s with %d pods, want it to have failed with its first two", conditions, len(left))
	}
}

func (c *cluster) aHeldPodStaysUntilItsResultIsRead(profile string) {
	p := c.startJob("held", 1, c.kube(profile, "--clock=virtual", "--hold=1h"))[0]
	shard := c.container(p).start()
	isReady := func() bool {
		probe, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", p.Spec.Containers[0].ReadinessProbe.TCPSocket.Port))
		return err == nil && probe.Close() == nil
	}
	until(c.t, "the pod is ready", isReady)
	log := shard.log()
	c.report(p, ready)
	c.do("wait", "job/held", "--for=jsonpath={.status.ready}=1", "--timeout="+testTimeout.String())
	if r := decode[result](c.t, command(c.t, c.loadbot, "report", "-", "--json").reading(log).start().wait(0)); r.Metrics["bots_joined"].Count != 50 {
		c.t.Errorf("the log of the ready pod gives %+v, want the result of 50 bots", r)
	}
	if !isReady() {
		c.t.Error("the pod has ended before it was deleted")
	}
	must(c.t, shard.Process.Signal(syscall.SIGTERM))
	shard.wait(exitTerminated)

	// Left alone, it ends as its shard did.
	brief := c.container(c.startJob("brief", 1, c.kube(profile, "--clock=virtual", "--hold=100ms"))[0])
	brief.args = append(brief.args, "--bots=none")
	brief.start().wait(2)
}

func (c *cluster) aSecretReachesThePod() {
	const variable = "LOADBOT_OPTIONS_PASSWORD=open sesame"
	c.do("create", "secret", "generic", "keys", "--from-literal="+variable)
	kube := c.kube("--driver=teeworlds", "--target=game.invalid:8303", "--secret=keys", "--namespace=load").with(variable)
	if env := c.container(c.startJob("locked", 1, kube)[0]).env; !slices.Contains(env, variable) || strings.Contains(kube.log(), "sesame") {
		c.t.Errorf("the pod has the variables %q; want the password among them, and not in the manifests", env)
	}
}

func (c *cluster) aLargeDataFileBecomesNoVariable() {
	accounts := filepath.Join(c.t.TempDir(), "accounts.csv")
	write(c.t, accounts, []byte("user,password\n"+strings.Repeat("player,open sesame\n", 10_000)))
	c.do("create", "secret", "generic", "accounts", "--from-file=data.csv="+accounts)
	p := c.startJob("many", 1, c.kube("--set=data="+accounts, "--secret=accounts"))[0]
	spec := c.do("get", "pod", p.Metadata.Name, "-o=jsonpath={.spec}")
	if strings.Contains(spec, "envFrom") || !strings.Contains(spec, `"path":"data.csv"`) {
		c.t.Errorf("want the data as a file alone, in the pod %s", spec)
	}
}

func (c *cluster) sizeLimitsAreTheAPIServers() {
	const remedy = "--server-side"
	ofSize := func(bytes int) *process {
		recording := filepath.Join(c.t.TempDir(), "long.csv")
		write(c.t, recording, []byte("rtt_ms\n"+strings.Repeat("40.1234\n", bytes/8)))
		return c.kube("--shards=1", "--name=large", "--network={recording: "+recording+", interval: 1s}")
	}
	small := ofSize(225 << 10)
	c.applying(small, "--dry-run=server").start().wait(0)
	medium := ofSize(228 << 10)
	c.refuses(c.applying(medium, "--dry-run=server"), "Too long")
	if strings.Contains(small.log(), remedy) || !strings.Contains(medium.log(), remedy) {
		c.t.Errorf("want advice to use %s just when a plain apply fails", remedy)
	}
	c.applying(ofSize(1022<<10), remedy).start().wait(0)
	ofSize(1 << 20).start().wait(2)
}

func (c *cluster) theManualsCommandsRun() {
	c.useNewNamespace("manual")
	k := c.startKubelet()
	env := append(os.Environ(), "PATH="+filepath.Dir(c.loadbot)+":"+os.Getenv("PATH"), "KUBECONFIG="+c.config, "KUBECACHEDIR="+c.config+".cache")
	for _, p := range manual.Read(c.t, checkout) {
		if p.NeedsCluster() {
			manual.Shell{Dir: c.t.TempDir(), Env: env, Meanwhile: k.sync}.Follow(c.t, p)
		}
	}
	if len(k.running) == 0 {
		c.t.Error("no page of the manual has started a pod")
	}
}
