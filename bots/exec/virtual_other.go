//go:build !linux

package exec

import (
	"context"
	"errors"
)

var errNotLinux = errors.New("only Linux lets it govern other programs")

func checkVirtual(*program) error { return errNotLinux }

func (*game) startVirtualServers(context.Context) ([]*server, error) { return nil, errNotLinux }
