// Package cost holds only benchmarks. They set what a whole bot costs beside
// the floor, a bare program that carries the same traffic and does nothing else:
//
//	go test -run '^$' -bench . ./internal/dev/cost
//
// With -baseline, some set this build beside another, such as the last release.
package cost
