package main

import (
	"os"
	"testing"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	stale, err := staleFiles(os.DirFS("../../.."))
	if err != nil {
		t.Fatal(err)
	}
	for name := range stale {
		t.Errorf("%s is stale: run go run ./internal/dev/reference", name)
	}
}
