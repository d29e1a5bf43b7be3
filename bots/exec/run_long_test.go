//go:build long

package exec

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// runAlone is runBrief with no other test beside it.
func runAlone(t *testing.T, settings ...string) drivertest.Result {
	t.Helper()
	return drivertest.Run(t, Driver, "", brief(settings...)...)
}

// echoServer starts one that is not loadbot's, and returns its address.
func echoServer(t *testing.T) string {
	t.Helper()
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	go echo(socket, func(net.PacketConn, net.Addr) {}) //nolint:errcheck // it ends when it is closed
	return socket.LocalAddr().String()
}

func TestBotsOfOneProcessHaveTheirOwnLinksAndLives(t *testing.T) {
	dir := t.TempDir()
	r := runAlone(t, script("command", "sign "+dir, "hold"), "options.bots_per_process=3", "duration=3s",
		"groups={near: {bots: 4, stay: 200ms, rejoin: true}, far: {bots: 2, network: {rtt: 200ms}}}", "bots=6")
	signatures(t, dir, 3)
	r.Want("bots_joined{group=near}.count", 5, 60)
	r.Want("bots_joined{group=far}.count", 2, 2)
	r.Want("bots_dropped.count", 0, 0)
	r.Want("rtt{group=near}.min", 0, 150)
	r.Want("rtt{group=far}.min", 200-slack, 2000)
}

func TestAProcessThatDiesDropsAllItsBotsAndNoOthers(t *testing.T) {
	r := runAlone(t, script("command", "exit-after {var.life}", "hold"), "options.bots_per_process=3",
		"options.vars.life=1h", "groups={sound: {bots: 2, stay: 3s}, doomed: {bots: 3, stay: 20s, options: {vars: {life: 2s}}}}", "bots=5")
	r.Want("bots_dropped{group=doomed,cause=client exited (exit status 3)}.count", 3, 3)
	r.Want("bots_dropped.count", 3, 3)
}

func TestAFleetsSamplesFindTheirBotsAndServers(t *testing.T) {
	r := runAlone(t, script("command", "join", "wait"), "options.bots_per_server=2", "options.metrics=[rtt, resyncs, shots]",
		script("server", `say {"metric": "shots", "value": 1{server_number}}`, "greet {address}"), "groups={a: {bots: 1}, b: {bots: 4}}", "bots=5")
	r.Want("resyncs{group=a}.count", 1, 1)
	r.Want("resyncs{group=b}.count", 4, 4)
	r.Want("resyncs{target=server-1}.count", 2, 2)
	r.Want("resyncs{target=server-2}.count", 1, 1)
	r.Want("shots{target=server-2}.count", 12, 12)
}

func TestAClientChoosesItsServerAndItsPacketsWait(t *testing.T) {
	_, port, _ := strings.Cut(echoServer(t), ":")
	r := runAlone(t, "options.server=[]", script("command", "send early", "sleep 200ms", `say {"connect": "localhost:`+port+`"}`, "wait"), "client.timeout=1s")
	r.Want("bots_joined.count", 2, 2)
	r.Want("packets_down.count", 2, 2)
	r.Want("join_time.min", 200, 20000)
}

func TestWithoutALinkClientsReachTheServerItself(t *testing.T) {
	target := echoServer(t)
	r := runAlone(t, "options.server=[]", "target="+target, "options.protocol=none", "options.joined_when=at "+target,
		script("command", "join", "say at {address}", "wait"))
	r.Want("bots_joined.count", 2, 2)
	r.Want("bots_dropped.count", 0, 0)
	if _, err := rule.Value(r.Result, "packets_up.count"); err == nil {
		t.Error("packets that loadbot never saw are counted as 0")
	}
}

func TestACrashInTheLastSecondIsSeenThoughAChildHoldsTheOutput(t *testing.T) {
	r := runAlone(t, script("command", "bequeath", "send once", "sleep 200ms", "exit"), script("server", "chatter {address}"), "stay=1s", "bots=1")
	r.Want("bots_dropped{cause=client exited (exit status 3)}.count", 1, 1)
}

func TestClientsThatNeverUseTheirLinkEndWithTheRun(t *testing.T) {
	began := time.Now()
	r := runAlone(t, script("command", "say in", "wait"), "options.joined_when=in", "client.timeout=25s")
	r.Want("bots_dropped{cause=client sent nothing}.count", 2, 2)
	if took := time.Since(began); took > 20*time.Second {
		t.Errorf("the run took %v", took)
	}
}

func TestAPatternMayBeZeroOnlyIfItsLogWasWritten(t *testing.T) {
	log := filepath.Join(t.TempDir(), "client{bot}.log")
	run := func(settings ...string) drivertest.Result {
		return runAlone(t, append(settings, "options.preset=quake3", "options.log="+log, "options.may_be_zero=[corrections]", "thresholds=[corrections.count == 0]")...)
	}
	r := run(script("command", "join", "write "+log+" Prediction miss: 1", "wait"))
	r.Want("corrections.count", 2, 2)
	if r = run(script("command", "join", "wait")); !r.Has(result.Unproven) {
		t.Error("logs that only an earlier run wrote prove that there are no corrections")
	}
	r.WantNote("wrote nothing to the file of options.log")
	if r = run(script("command", "join", "write "+log+" all is well", "wait")); r.Has(result.Unproven, result.BrokenRule) {
		t.Errorf("a log without a miss gives %q", r.Reasons)
	}
}

func TestABuildThatReportsNothingProvesNothingBesideOneThatDoes(t *testing.T) {
	mute := strings.Replace(script("command", "join", "wait"), "options", "groups.mute.options", 1)
	r := runAlone(t, script("command", `say {"metric": "corrections", "value": 0}`, "join", "wait"), "options.metrics=[rtt, corrections]",
		"groups={sound: {bots: 1}, mute: {bots: 1}}", mute, `thresholds=["corrections{group=sound}.count < 1", "corrections{group=mute}.count < 1"]`)
	if !r.Thresholds[0].Pass || !strings.Contains(r.Thresholds[1].Doubt, "reported corrections{group=mute}") {
		t.Errorf("the thresholds are %+v", r.Thresholds)
	}
}

func TestTheCostOfProgramsIsToldApart(t *testing.T) {
	const eachMB = 100
	cost := runAlone(t, script("command", fmt.Sprint("occupy ", eachMB), "join", "wait"), "bots=3", "stay=2s").Cost
	if own, theirs := cost.CPUSeconds-cost.Programs.CPUSeconds, cost.Programs; own <= 0 || theirs.CPUSeconds <= 0 || theirs.MaxRSSBytes < 3*eachMB<<20 || theirs.MaxRSSBytes > 10*eachMB<<20 {
		t.Errorf("the cost is %+v", cost)
	}
}
