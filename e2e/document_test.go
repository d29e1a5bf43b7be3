//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// A document is a result as a user's script would read it.
type document struct {
	Verdict string
	Reasons []string
	Metrics map[string]figures
	Worst   []struct{ Target string } `json:"worst_targets"`
	Ticks   struct {
		Systems []struct {
			Name  string
			Share float64
		}
		Slowest []struct {
			System, Trace string
			SystemMs      float64 `json:"system_ms"`
		}
	}
}

type figures struct {
	Count, Ratio, Mean, P50, P90, P99, Max float64
	Causes                                 map[string]float64
}

// result reads what a process with --json printed.
func (p *process) result() (d document) {
	p.t.Helper()
	p.decode(&d)
	return d
}

// saved reads the result of a process with "--out out".
func (p *process) saved() (d document) {
	p.t.Helper()
	if err := json.Unmarshal(p.file("out/result.json"), &d); err != nil {
		p.t.Fatal(err)
	}
	return d
}

func (p *process) file(name string) []byte {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.cmd.Dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return data
}
