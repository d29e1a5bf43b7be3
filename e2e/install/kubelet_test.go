//go:build linux && long

package install

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A kubelet stands in for that of a cluster's one node, and for its scheduler. It runs each pod
// as a process with a network of its own, reports its state, and serves its log to the API server.
type kubelet struct {
	*cluster
	running map[string]*process
	states  map[string]string
	logs    sync.Map // the path of a pod's log, by its name
}

const (
	node    = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}, "status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}}}`
	binding = `{"apiVersion": "v1", "kind": "Binding", "metadata": {"name": %q}, "target": {"kind": "Node", "name": "node"}}`
)

func (c *cluster) startKubelet() *kubelet {
	k := &kubelet{cluster: c, running: map[string]*process{}, states: map[string]string{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		path, _ := k.logs.Load(r.PathValue("pod"))
		http.ServeFile(w, r, fmt.Sprint(path))
	})
	server := httptest.NewTLSServer(routes)
	c.t.Cleanup(server.Close)
	c.kubectl("create", "-f", "-").reading(fmt.Sprintf(node, server.Listener.Addr().(*net.TCPAddr).Port)).start().wait(0)
	return k
}

// sync starts the pods that are new, and reports those that have turned ready or ended.
func (k *kubelet) sync() {
	for _, p := range k.pods("job-name") {
		name := p.Metadata.Name
		if k.running[name] == nil {
			k.launch(p)
		}
		if state := k.stateOf(p); state != k.states[name] {
			k.report(p, state)
			k.states[name] = state
		}
	}
}

func (k *kubelet) launch(p pod) {
	k.kubectl("create", "-f", "-").reading(fmt.Sprintf(binding, p.Metadata.Name)).start().wait(0)
	box := k.container(p)
	box.ownNetwork = true
	k.running[p.Metadata.Name] = box.start()
	k.logs.Store(p.Metadata.Name, k.running[p.Metadata.Name].stdout)
}

// stateOf is empty while a pod runs and is not ready. A pod that fails ends the test.
func (k *kubelet) stateOf(p pod) string {
	process := k.running[p.Metadata.Name]
	if process.ProcessState != nil {
		return succeeded
	}
	var exit unix.Siginfo
	must(k.t, unix.Waitid(unix.P_PID, process.Process.Pid, &exit, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil))
	if exit.Signo != 0 {
		process.wait(0)
		return succeeded
	}
	// The probe's port is in the pod's network, so look for it among the pod's sockets.
	port := p.Spec.Containers[0].ReadinessProbe.TCPSocket.Port
	for _, table := range []string{"tcp", "tcp6"} {
		sockets, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", process.Process.Pid, table))
		if port != 0 && strings.Contains(string(sockets), fmt.Sprintf(":%04X ", port)) {
			return ready
		}
	}
	return ""
}
