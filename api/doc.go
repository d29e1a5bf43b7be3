// Package api has no code. Each of its folders records what one release
// promises to keep: go.txt the public Go API, and flags.txt the commands and
// their flags. The tests hold the checkout to them all, and allow additions.
//
// A record is never rewritten. To add that of a new release:
//
//	go test -tags long ./api -record v1.2.3
package api
