//go:build linux && long

package install

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A cluster is a real API server and its controllers, with no node. Its
// namespaces enforce the restricted level of pod security.
type cluster struct {
	t               *testing.T
	loadbot, config string
}

const kubeconfig = `
apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %s}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`

func startCluster(t *testing.T) *cluster {
	t.Helper()
	dir := t.TempDir()
	c := &cluster{t, unpack(t, t.TempDir()), filepath.Join(dir, "kubeconfig")}
	isolate(t)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	token := rand.Text()
	write(t, filepath.Join(dir, "accounts.key"), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
	write(t, filepath.Join(dir, "tokens.csv"), []byte(token+",test,test,system:masters\n"))
	write(t, c.config, fmt.Appendf(nil, kubeconfig, token))

	command(t, "etcd", "--data-dir=etcd", "--unsafe-no-fsync").in(dir).start()
	command(t, "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--cert-dir=.", "--token-auth-file=tokens.csv", "--service-cluster-ip-range=10.96.0.0/24",
		"--service-account-issuer=test", "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		"--endpoint-reconciler-type=none", "--disable-admission-plugins=ServiceAccount").in(dir).start().says("Serving securely")
	until(t, "the API server is ready", func() bool { return c.kubectl("get", "--raw=/readyz").start().ended() == 0 })
	command(t, "kube-controller-manager", "--kubeconfig="+c.config, "--leader-elect=false", "--secure-port=0",
		"--controllers=job-controller,deployment-controller,replicaset-controller").start()

	c.useNewNamespace("load")
	c.refuses(c.kubectl("run", "careless", "--image=none"), "violates PodSecurity")
	return c
}

func (c *cluster) useNewNamespace(name string) {
	c.t.Helper()
	c.do("create", "namespace", name)
	c.do("label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted")
	c.do("config", "set-context", "test", "--namespace="+name)
}

func (c *cluster) kubectl(args ...string) *process {
	c.t.Helper()
	return command(c.t, "kubectl", append([]string{"--kubeconfig=" + c.config, "--cache-dir=" + c.config + ".cache", "--warnings-as-errors"}, args...)...)
}

func (c *cluster) do(args ...string) string {
	c.t.Helper()
	return c.kubectl(args...).start().wait(0)
}

func (c *cluster) refuses(p *process, why string) {
	c.t.Helper()
	p.start().wait(1)
	if !strings.Contains(p.log(), why) {
		c.t.Errorf("%q failed, but not with %q:\n%.1000s", p.Args, why, p.log())
	}
}

type pod struct {
	Metadata struct {
		Name                string
		Labels, Annotations map[string]string
	}
	Spec struct {
		SecurityContext struct{ RunAsUser int }
		Containers      []struct {
			Args       []string
			WorkingDir string
			Env        []struct {
				Name      string
				ValueFrom struct {
					FieldRef     struct{ FieldPath string }
					SecretKeyRef struct{ Name, Key string }
				}
			}
			ReadinessProbe  struct{ TCPSocket struct{ Port int } }
			VolumeMounts    []struct{ Name, MountPath string }
			SecurityContext struct{ ReadOnlyRootFilesystem bool }
		}
		Volumes []struct {
			Name      string
			ConfigMap struct{ Name string }
			Projected struct{ Sources []source }
		}
	}
}

// A source fills a part of a volume, from either a ConfigMap or a Secret.
type source struct {
	ConfigMap struct{ Name string }
	Secret    struct {
		Name  string
		Items []struct{ Key, Path string }
	}
}

func (p pod) index() string {
	return p.Metadata.Annotations["batch.kubernetes.io/job-completion-index"]
}

func (c *cluster) pods(selector string) []pod {
	c.t.Helper()
	return decode[struct{ Items []pod }](c.t, c.do("get", "pods", "-o=json", "-l", selector)).Items
}

// awaitPods waits for the controllers to make so many pods.
func (c *cluster) awaitPods(selector string, count int) (pods []pod) {
	c.t.Helper()
	until(c.t, fmt.Sprintf("%d pods have %s", count, selector), func() bool {
		pods = c.pods(selector)
		return len(pods) >= count
	})
	return pods
}

var fieldPath = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.*)'\]$`)

// container does a kubelet's work, from what the API server holds: it mounts
// the pod's volumes, sets its variables and expands its arguments.
func (c *cluster) container(p pod, hosts ...string) *container {
	c.t.Helper()
	spec := p.Spec.Containers[0]
	if !spec.SecurityContext.ReadOnlyRootFilesystem {
		c.t.Errorf("%s may write to its root", p.Metadata.Name)
	}
	box := newContainer(c.t, c.loadbot, hosts...)
	box.user, box.dir = p.Spec.SecurityContext.RunAsUser, spec.WorkingDir
	for _, mount := range spec.VolumeMounts {
		for _, volume := range p.Spec.Volumes {
			if volume.Name != mount.Name {
				continue
			}
			sources := volume.Projected.Sources
			if sources == nil {
				sources = []source{{ConfigMap: volume.ConfigMap}}
			}
			for _, from := range sources {
				c.mount(from, box.path(mount.MountPath))
			}
		}
	}
	var references []string
	for _, variable := range spec.Env {
		var value string
		if field := fieldPath.FindStringSubmatch(variable.ValueFrom.FieldRef.FieldPath); field != nil {
			value = map[string]map[string]string{"labels": p.Metadata.Labels, "annotations": p.Metadata.Annotations}[field[1]][field[2]]
		} else {
			secret := variable.ValueFrom.SecretKeyRef
			value = string(c.secret(secret.Name, secret.Key))
		}
		box.env, references = append(box.env, variable.Name+"="+value), append(references, "$("+variable.Name+")", value)
	}
	for _, arg := range spec.Args {
		box.args = append(box.args, strings.NewReplacer(references...).Replace(arg))
	}
	return box
}

func (c *cluster) secret(name, key string) []byte {
	c.t.Helper()
	return decode[struct{ Data map[string][]byte }](c.t, c.do("get", "secret", name, "-o=json")).Data[key]
}

// mount fills dir from a source. An empty one makes an emptyDir.
func (c *cluster) mount(from source, dir string) {
	c.t.Helper()
	if from.Secret.Name != "" {
		for _, item := range from.Secret.Items {
			write(c.t, filepath.Join(dir, item.Path), c.secret(from.Secret.Name, item.Key))
		}
		return
	}
	if from.ConfigMap.Name == "" {
		worldWritable(c.t, dir)
		return
	}
	files := decode[struct {
		Data       map[string]string
		BinaryData map[string][]byte
	}](c.t, c.do("get", "configmap", from.ConfigMap.Name, "-o=json"))
	for name, text := range files.Data {
		write(c.t, filepath.Join(dir, name), []byte(text))
	}
	for name, data := range files.BinaryData {
		write(c.t, filepath.Join(dir, name), data)
	}
}

// The states that a kubelet gives a pod.
const (
	ready     = `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`
	succeeded = `{"phase": "Succeeded"}`
	failed    = `{"phase": "Failed"}`
)

func (c *cluster) report(p pod, state string) {
	c.t.Helper()
	c.do("patch", "pod", p.Metadata.Name, "--subresource=status", "--patch", `{"status": `+state+`}`)
}
