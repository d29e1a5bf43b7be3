//go:build linux

package vclock

import (
	"debug/elf"
	"errors"
	"runtime"
	"slices"
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// Inspect tells why the library cannot govern the program in a file. The error
// reads on from its name. What a script starts is inspected when it runs.
func Inspect(path string) error {
	file, err := elf.Open(path)
	if err != nil {
		return nil // a script, or something that will fail to start
	}
	defer file.Close()
	switch {
	case file.Section(".go.buildinfo") != nil:
		return errors.New("is written in Go, which asks the kernel for the time directly")
	case file.Class != elf.ELFCLASS64 || file.Machine != machines[runtime.GOARCH]:
		return errors.New("is built for another kind of processor")
	case !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }):
		return errors.New("is linked statically and loads no library")
	}
	return nil
}
