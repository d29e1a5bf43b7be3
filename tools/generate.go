// Package tools pins the programs that generate code from the plugin protocol,
// in a module of their own so that loadbot does not depend on them. Run
// `go generate` here after changing the .proto file, with protoc on the PATH.
package tools

//go:generate go tool buf lint ../plugins/proto
//go:generate go tool buf generate
