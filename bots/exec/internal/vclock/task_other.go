//go:build linux && !amd64

package vclock

var olderTimeouts map[int]timeout
