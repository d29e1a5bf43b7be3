// Package kube writes the Kubernetes manifests for a run in shards.
//
// There is no coordinator: the job controller numbers the pods, each pod
// prints its result, and "loadbot report" merges their logs.
package kube

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

const (
	// shardsMax is the most pods that an Indexed Job runs at once.
	shardsMax = 100_000
	// nameLengthMax leaves room in a 63-character label for "-server", and in
	// a pod's host name for its index.
	nameLengthMax = 52
	serverPort    = 7777
)

// Options is what the user said about the cluster's side of a run.
type Options struct {
	Name, Image string
	Shards      int
	WithServer  bool

	// The rest may be left zero.
	Namespace string
	// Secret names a Secret that holds the pods' variables and private files.
	Secret  string
	StartAt time.Time
	// Hold is how long a pod stays after its shard has ended.
	Hold time.Duration
	// CPU and Memory replace what is worked out for each shard.
	CPU, Memory string
}

// ServerName names the server's Deployment and Service.
func (o Options) ServerName() string { return o.Name + "-server" }

// ServerAddress is where pods find the server.
func (o Options) ServerAddress() string {
	return net.JoinHostPort(o.ServerName(), strconv.Itoa(serverPort))
}

var (
	serviceName   = regexp.MustCompile(fmt.Sprintf(`^[a-z]([-a-z0-9]{0,%d}[a-z0-9])?$`, nameLengthMax-2))
	namespaceName = regexp.MustCompile(`^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$`)
	secretName    = regexp.MustCompile(`^([a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?)?$`)
	imageName     = regexp.MustCompile(`^[\w\[][\w.:/@\[\]-]*$`)
	cpuAmount     = regexp.MustCompile(`^(\d{1,4}(\.\d{1,3})?|\d{1,7}m)?$`)
	// A bare number would be bytes, and "512m" thousandths of a byte.
	memoryAmount = regexp.MustCompile(`^(\d{1,7}(\.\d{1,3})?[MGT]i?)?$`)
)

// Check finds all that an API server would refuse, in the words of the flags.
func (o Options) Check() error {
	var errs []error
	for _, c := range []struct {
		flag, value string
		form        *regexp.Regexp
		remedy      string
	}{
		{"name", o.Name, serviceName, fmt.Sprintf("use up to %d lower-case letters, digits and inner hyphens, with a letter first", nameLengthMax)},
		{"image", o.Image, imageName, "name an image that holds loadbot, such as registry.example.com/loadbot:v1"},
		{"namespace", o.Namespace, namespaceName, "use up to 63 lower-case letters, digits and inner hyphens"},
		{"secret", o.Secret, secretName, "give the Secret's name, which has lower-case letters, digits, dots and hyphens"},
		{"cpu", o.CPU, cpuAmount, "write cores, such as 2 or 500m"},
		{"memory", o.Memory, memoryAmount, "write a size with its unit, such as 512Mi or 2Gi"},
	} {
		if !c.form.MatchString(c.value) {
			errs = append(errs, fmt.Errorf("--%s cannot be %s: %s", c.flag, units.Quote(c.value), c.remedy))
		}
	}
	if o.Shards < 1 || o.Shards > shardsMax {
		errs = append(errs, fmt.Errorf("--shards cannot be %d: give the number of pods, from 1 to the limit of %d", o.Shards, shardsMax))
	}
	if o.Hold < 0 {
		errs = append(errs, fmt.Errorf("--hold cannot be %v: give the time that you need to read the logs, such as 1h", o.Hold))
	}
	return errors.Join(errs...)
}

// A Plan is a run as a cluster will see it.
type Plan struct {
	Options
	// Bots counts those of the largest shard.
	Bots int
	// Shard and Server are what one pod of each kind asks for.
	Shard, Server Requests
	// Warnings tells what may go wrong in the cluster.
	Warnings []string

	bundle profiles.Bundle
	// passedOn names the variables that programs are given.
	passedOn []string
}

// NewPlan lays a test out in pods, or says why it cannot work there. The
// options have passed Check, and with a server the test's target is its address.
func NewPlan(test *run.Test, options Options) (*Plan, error) {
	bundle, err := test.Profile().Bundle()
	if err != nil {
		return nil, err
	}
	// Matches are dealt from shard 0, so none has more.
	p := &Plan{Options: options, Bots: test.BotsIn(result.Shard{Count: options.Shards}), bundle: bundle}
	p.size(test)
	if err := errors.Join(p.checkTargets(test), p.checkPrograms(test), p.checkSecrets(), p.checkFiles(), checkResultSize(test.Profile())); err != nil {
		return nil, err
	}
	p.checkTiming(test)
	return p, nil
}

func (p *Plan) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(p.Warnings, warning) {
		p.Warnings = append(p.Warnings, warning)
	}
}

// Kubectl is how a command about this run begins.
func (o Options) Kubectl() string {
	if o.Namespace == "" {
		return "kubectl"
	}
	return "kubectl -n " + o.Namespace
}
