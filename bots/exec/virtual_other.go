//go:build !linux

package exec

import (
	"context"
	"errors"
)

var errNotLinux = errors.New("only Linux lets it govern other programs")

func (*game) checkVirtual() error { return errNotLinux }

func (*game) startVirtualServers(context.Context) ([]string, error) { return nil, errNotLinux }
