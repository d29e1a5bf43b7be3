// Package pb is generated from plugins/proto by `go generate` in tools.
package pb
