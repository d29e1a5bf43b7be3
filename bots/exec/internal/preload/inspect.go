//go:build linux

package preload

import (
	"bytes"
	"debug/elf"
	"errors"
	"io"
	"runtime"
	"slices"
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// Inspect tells why a library cannot take over the calls of the program in a file. The error
// reads on from its name. What a script starts is inspected when it runs.
func Inspect(path string) error {
	file, err := elf.Open(path)
	if err != nil {
		return nil // a script, or something that will fail to start
	}
	defer file.Close()
	loader := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	switch {
	case file.Section(".go.buildinfo") != nil:
		return errors.New("is written in Go, which calls the kernel directly")
	case file.Class != elf.ELFCLASS64 || file.Machine != machines[runtime.GOARCH]:
		return errors.New("is built for another kind of processor")
	case loader < 0:
		return errors.New("is linked statically and loads no library")
	}
	if name, _ := io.ReadAll(file.Progs[loader].Open()); bytes.Contains(name, []byte("ld-musl")) {
		return errors.New("is built for musl, and not for the GNU C library")
	}
	return nil
}
