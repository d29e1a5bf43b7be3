// Package api has no code. Its two records hold what loadbot promises to keep:
// go.txt the public Go API, and flags.txt the commands and their flags.
//
// A line that goes or changes breaks somebody's program or script. After a
// change that is meant, rewrite the records with
//
//	go test -tags long ./api -update
package api
