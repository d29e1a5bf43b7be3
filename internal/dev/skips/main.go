// Command skips reads the output of "go test -json", and prints what plain
// "go test" would. It fails if a test failed, or was skipped without being
// listed with its reason, since a skip would pass unnoticed.
//
//	go test -json ./... | skips LIST
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go test -json ./... | skips LIST")
		os.Exit(2)
	}
	list, err := os.ReadFile(os.Args[1])
	if err == nil {
		err = judge(os.Stdin, os.Stdout, parseList(string(list)))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// An excuse lets a test and its subtests skip, if they give this reason.
type excuse struct{ test, reason string }

// parseList reads lines of "TEST: REASON".
func parseList(text string) (list []excuse) {
	for line := range strings.Lines(text) {
		test, reason, ok := strings.Cut(strings.TrimSpace(line), ": ")
		if ok && !strings.HasPrefix(test, "#") {
			list = append(list, excuse{test, reason})
		}
	}
	return list
}

// A test is a package itself if it has no name.
type test struct{ Package, Test string }

type event struct {
	test
	Action, Output string
}

func judge(events io.Reader, out io.Writer, list []excuse) error {
	var faults []error
	printed, passed := map[test]string{}, 0
	for decoder := json.NewDecoder(bufio.NewReader(events)); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			return fmt.Errorf("read the output of go test -json: %w", err)
		}
		excused := func(x excuse) bool {
			return strings.HasPrefix(e.Test+"/", x.test+"/") && strings.Contains(printed[e.test], x.reason)
		}
		switch {
		case e.Action == "build-output", e.Action == "output" && e.Test == "" && e.Output != "PASS\n":
			fmt.Fprint(out, e.Output)
		case e.Action == "output" && e.Test != "":
			printed[e.test] += e.Output
		case e.Action == "fail" && e.Test == "":
			faults = append(faults, fmt.Errorf("%s failed", e.Package))
		case e.Action == "skip" && e.Test != "" && !slices.ContainsFunc(list, excused):
			faults = append(faults, fmt.Errorf("%s of %s was skipped, and is not listed with that reason", e.Test, e.Package))
		case e.Action == "pass", e.Action == "skip":
			passed++
			delete(printed, e.test)
		}
	}
	// What is left failed, was not excused, or never ended.
	for _, text := range slices.Sorted(maps.Values(printed)) {
		fmt.Fprint(out, text)
	}
	if passed == 0 {
		faults = append(faults, errors.New("nothing passed"))
	}
	return errors.Join(faults...)
}
