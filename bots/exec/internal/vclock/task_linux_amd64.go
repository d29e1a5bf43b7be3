package vclock

import "golang.org/x/sys/unix"

// olderTimeouts has the calls that later processors were not given.
var olderTimeouts = map[int]timeout{
	unix.SYS_POLL:       {call: "poll", argument: 2, milliseconds: true},
	unix.SYS_SELECT:     {call: "select", argument: 4},
	unix.SYS_EPOLL_WAIT: {call: "epoll_wait", argument: 3, milliseconds: true},
}
