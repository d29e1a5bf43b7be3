package transport

import "golang.org/x/sys/windows"

const (
	errRefused   = windows.WSAECONNRESET
	errPortInUse = windows.WSAEADDRINUSE
)
