package redirect

import (
	"embed"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/loadbot-project/loadbot/bots/exec/internal/preload"
)

// These mirror preload/table.h.
const (
	tableVariable   = "LOADBOT_ROUTES"
	libraryVariable = "LOADBOT_ROUTES_LIBRARY"
)

//go:embed preload/*.c preload/*.h
var source embed.FS

var library = preload.Library("redirect", source)

// Available tells why the library cannot be had for a program. On first use it compiles the library.
func Available(program string) error {
	if err := preload.Inspect(program); err != nil {
		return fmt.Errorf("the client %w", err)
	}
	_, err := library()
	return err
}

// A mapping is memory that other processes share.
type mapping struct {
	file  *os.File
	bytes []byte
}

func newMapping(size int) (mapping, error) {
	file, bytes, err := preload.Share("loadbot-routes", size)
	return mapping{file, bytes}, err
}

func (m mapping) close() {
	_ = unix.Munmap(m.bytes) // fails only for what is not mapped
	m.file.Close()
}

// Environ adds the library to a client's environment.
func (t *Table) Environ(env []string) []string {
	path, _ := library() // Available has told of any error
	return append(preload.Append(env, path), libraryVariable+"="+path, tableVariable+"="+preload.ProcPath(t.memory.file))
}
