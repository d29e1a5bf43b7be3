//go:build linux && long

package install

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// A container stands in for one of loadbot's image. Its root belongs to root,
// so its user can write only where a volume allows.
type container struct {
	t    *testing.T
	root string

	user       int
	dir        string
	args, env  []string
	ownNetwork bool
}

// newContainer makes one in which the hosts are names of loopback.
func newContainer(t *testing.T, loadbot string, hosts ...string) *container {
	t.Helper()
	c := &container{t: t, root: t.TempDir(), user: 65532, env: []string{}}
	must(t, os.Link(loadbot, c.path("loadbot")))
	write(t, c.path("etc/hosts"), fmt.Appendf(nil, "127.0.0.1 localhost %s\n", strings.Join(hosts, " ")))
	for _, dir := range []string{"dev", "proc"} {
		must(t, os.Mkdir(c.path(dir), 0o755))
	}
	must(t, syscall.Mknod(c.path("dev/null"), syscall.S_IFCHR, int(unix.Mkdev(1, 3))))
	must(t, os.Chmod(c.path("dev/null"), 0o666))
	return c
}

func (c *container) path(inside ...string) string {
	return filepath.Join(c.root, filepath.Join(inside...))
}

func (c *container) start() *process {
	c.t.Helper()
	user := strconv.Itoa(c.user)
	enter := []string{"--mount-proc", "--root", c.root, "--wd", cmp.Or(c.dir, "/"), "--setuid", user, "--setgid", user, "/loadbot"}
	if c.ownNetwork {
		enter = append([]string{"--net"}, enter...)
	}
	p := command(c.t, "unshare", append(enter, c.args...)...)
	p.Env = c.env
	return p.start()
}
