//go:build long

package api

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

const module = "github.com/loadbot-project/loadbot"

func describeGo(t *testing.T) string {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, module+"/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages do not load: %v", err)
	}
	var public []*types.Package
	for _, p := range loaded {
		if p.Name != "main" && !isInternal(p.Types) {
			public = append(public, p.Types)
		}
	}
	return flatten(public)
}

// A loader imports the packages of other modules, each once.
type loader map[string]*types.Package

func (l loader) Import(path string) (*types.Package, error) {
	if l[path] == nil {
		loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, path)
		if err != nil {
			return nil, err
		}
		l[path] = loaded[0].Types
	}
	return l[path], nil
}

func brokenGo(t *testing.T, released, current string) (broken []string) {
	t.Helper()
	imports := loader{}
	for _, change := range apidiff.Changes(check(t, "api", released, imports), check(t, "api", current, imports)).Changes {
		if !change.Compatible {
			broken = append(broken, change.Message)
		}
	}
	return broken
}

func check(t *testing.T, path, source string, imports types.Importer) *types.Package {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "go.txt", source, 0)
	must(t, err)
	p, err := (&types.Config{Importer: imports, IgnoreFuncBodies: true}).Check(path, files, []*ast.File{file}, nil)
	must(t, err)
	return p
}

func TestJustTheChangesThatBreakAreFound(t *testing.T) {
	describe := func(public, internal string) string {
		inner := check(t, module+"/internal/in", "package in;"+internal, nil)
		return flatten([]*types.Package{check(t, module+"/pub", `package pub; import "in";`+public, loader{"in": inner})})
	}
	const point = "type P struct{ X int; y int }; func (P) M() {}"
	for name, c := range map[string]struct{ released, current, internal, want string }{
		"additions":               {released: point, current: "type P struct{ X, Z int }; func (P) M() {}; func (*P) N() {}; var V int"},
		"moved behind an alias":   {released: point + ";func F(P)", current: "type P = in.Q; func F(in.Q)", internal: strings.ReplaceAll(point, "P", "Q")},
		"moved, less a field":     {released: point, current: "type P = in.P", internal: "type P struct{}; func (P) M() {}", want: "Pub_P.X: removed"},
		"moved, less a method":    {released: point, current: "type P = in.P", internal: "type P struct{ X int }", want: "Pub_P.M: removed"},
		"a pointer receiver":      {released: point, current: strings.Replace(point, "(P)", "(*P)", 1), want: "Pub_P.M: removed"},
		"no longer comparable":    {released: point, current: strings.Replace(point, "y int", "y []int", 1), want: "comparable"},
		"no longer embedded":      {released: point + ";type E struct{ P }", current: point + ";type E struct{ P P }", want: "embedded: removed"},
		"a larger interface":      {released: "type I interface{ A() }", current: "type I interface{ A(); B() }", want: "Pub_I.B: added"},
		"a renumbered constant":   {released: "type ID int; const A ID = 1", current: "type ID int; const A ID = 2", want: "value changed"},
		"another fraction":        {released: "const A = 0.25", current: "const A = 0.5", want: "value changed"},
		"a private type's method": {released: "type p int; func (p) M(); var V p", current: "type p int; var V p", want: "M: removed"},
		"a generic's method":      {released: "type G[T any] struct{}; func (G[T]) M(T) {}", current: "type G[T any] struct{}; func (G[T]) M(*T) {}", want: "M: changed"},
	} {
		got := strings.Join(brokenGo(t, describe(c.released, ""), describe(c.current, c.internal)), "\n")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
