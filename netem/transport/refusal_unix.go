//go:build !windows

package transport

import (
	"errors"
	"syscall"
)

func isRefusal(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }
