//go:build !linux

package redirect

import "errors"

var errSystem = errors.New("it works only on Linux")

// Available tells why the library cannot be had for a program.
func Available(string) error { return errSystem }

// Environ has nothing to add.
func (*Table) Environ(env []string) []string { return env }

type mapping struct{ bytes []byte }

func newMapping(int) (mapping, error) { return mapping{}, errSystem }

func (mapping) close() {}
