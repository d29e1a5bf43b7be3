package kube

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/loadbot-project/loadbot/internal/profiles"
)

//go:embed manifests.yaml.tmpl
var manifests string

// A view is all that the template reads. Each of the user's words in it has
// passed Check, and is quoted so that "no" and "1e3" stay text.
type view struct {
	*Plan
	Text, Binary      map[string]string
	BotPod, ServerPod pod
	Port              int
}

type pod struct {
	*Plan
	Component string
	Args      []string
	Requests  Requests
	// Required names the variables that the Secret must hold.
	Required []string
	// ReadyPort is 0 for a pod that is ready as soon as it runs.
	ReadyPort int
	// Mounted names the Secret's keys that the pod needs as files.
	Mounted []string
}

// PackedFlag is the hidden flag of run that has a long result compressed.
const PackedFlag = "packed"

// Private names the files that travel in the Secret.
func (p *Plan) Private() []string { return slices.Sorted(maps.Keys(p.bundle.Private)) }

// Optional names the variables that pods get if the Secret has them. One that holds files
// is not made into variables as a whole, since Linux starts no program that has one of 128 KiB.
func (p *Plan) Optional() []string {
	if len(p.bundle.Private) == 0 {
		return nil
	}
	names := slices.Concat(p.passedOn, []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"})
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(p.bundle.Secrets, name) })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// YAML writes the manifests, a document for each object.
func (p *Plan) YAML() ([]byte, error) {
	functions := template.FuncMap{"quote": strconv.Quote, "indent": indent}
	t, err := template.New("manifests").Funcs(functions).Parse(manifests)
	if err != nil {
		return nil, err
	}
	// The job controller sets the variable, and the kubelet expands it.
	run := []string{"run", profiles.BundledProfile, "--shard=$(JOB_COMPLETION_INDEX)/" + strconv.Itoa(p.Shards), "--json", "--quiet", "--" + PackedFlag}
	if !p.StartAt.IsZero() {
		run = append(run, "--start-at="+p.StartAt.UTC().Format(time.RFC3339Nano))
	}
	serve := []string{"serve", profiles.BundledProfile, "--listen=0.0.0.0:" + strconv.Itoa(serverPort), "--metrics=:9464"}
	v := view{
		Plan: p, Port: serverPort,
		BotPod:    pod{Plan: p, Component: "bots", Args: run, Requests: p.Shard, Required: p.bundle.Secrets},
		ServerPod: pod{Plan: p, Component: "server", Args: serve, Requests: p.Server, Required: p.bundle.Secrets},
	}
	if p.Hold > 0 {
		v.BotPod.Args, v.BotPod.ReadyPort = append([]string{HoldCommand, p.Hold.String()}, run...), readyPort
	}
	v.BotPod.Mounted = p.Private()
	v.Text, v.Binary = p.files()
	var out bytes.Buffer
	err = t.Execute(&out, v)
	return out.Bytes(), err
}

// A List is the manifests as one document, for JSON.
type List struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Items      []map[string]any `json:"items"`
}

// List gives the objects that YAML writes.
func (p *Plan) List() (List, error) {
	text, err := p.YAML()
	if err != nil {
		return List{}, err
	}
	list := List{APIVersion: "v1", Kind: "List"}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var object map[string]any
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return list, nil
		} else if err != nil {
			return List{}, err
		}
		list.Items = append(list.Items, object)
	}
}

// files sorts the files into those that can be shown as they are and those
// that need base64. Either way, a pod reads the bytes that were saved.
func (p *Plan) files() (text, binary map[string]string) {
	text, binary = make(map[string]string), make(map[string]string)
	for name, data := range p.bundle.Files {
		if fitsLiteralBlock(data) {
			text[name] = string(data)
		} else {
			binary[name] = base64.StdEncoding.EncodeToString(data)
		}
	}
	return text, binary
}

// fitsLiteralBlock reports whether YAML gives data back unchanged from a "|"
// block: it is printable lines, the last of them ended and not blank.
func fitsLiteralBlock(data []byte) bool {
	body, ended := bytes.CutSuffix(data, []byte("\n"))
	lastLine := body[bytes.LastIndexByte(body, '\n')+1:]
	hidden := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	return ended && len(bytes.TrimSpace(lastLine)) > 0 && utf8.Valid(data) && !bytes.ContainsFunc(data, hidden)
}

// indent puts text under a key of the ConfigMap's data.
func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ")
}
