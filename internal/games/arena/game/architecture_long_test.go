//go:build long

package game

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// source is the package, parsed and type-checked.
type source struct {
	positions *token.FileSet
	files     []*ast.File
	info      types.Info
	pkg       *types.Package
}

func readSource(t *testing.T) *source {
	t.Helper()
	s := &source{positions: token.NewFileSet(), info: types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{},
	}}
	names, _ := filepath.Glob("*.go")
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(s.positions, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		s.files = append(s.files, file)
	}
	var err error
	config := types.Config{Importer: importer.ForCompiler(s.positions, "source", nil)}
	if s.pkg, err = config.Check("game", s.positions, s.files, &s.info); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *source) each(visit func(ast.Node)) {
	for _, file := range s.files {
		for node := range ast.Preorder(file) {
			visit(node)
		}
	}
}

func TestArchitecture(t *testing.T) {
	s := readSource(t)
	offend := func(node ast.Node, remedy string) { t.Errorf("%s: %s", s.positions.Position(node.Pos()), remedy) }
	s.checkComponents(t, offend)
	s.checkSystems(t, offend)
	s.checkPurity(offend)
}

// checkComponents lets a component have only methods that work on a copy of it.
func (s *source) checkComponents(t *testing.T, offend func(ast.Node, string)) {
	t.Helper()
	world := s.pkg.Scope().Lookup("World").Type().Underlying().(*types.Struct)
	var components []types.Type
	for field := range world.Fields() {
		switch kind := field.Type().(type) {
		case *types.Slice:
			components = append(components, kind.Elem())
		case *types.Named:
			components = append(components, kind)
		}
	}
	if len(components) < 8 {
		t.Fatalf("found only %d components", len(components))
	}
	s.each(func(node ast.Node) {
		method, ok := node.(*ast.FuncDecl)
		if !ok || method.Recv == nil {
			return
		}
		signature := s.info.Defs[method.Name].Type().(*types.Signature)
		pointer, byPointer := signature.Recv().Type().(*types.Pointer)
		if byPointer && slices.Contains(components, pointer.Elem()) {
			offend(method, "a component's method may not change it: move the code to a system")
		}
		for parameter := range signature.Params().Variables() {
			if _, changes := parameter.Type().(*types.Pointer); changes && slices.Contains(components, signature.Recv().Type()) {
				offend(method, "a component's method may not take a pointer: move the code to a system")
			}
		}
	})
}

// checkSystems lets only the list name a system, and nothing change a global.
func (s *source) checkSystems(t *testing.T, offend func(ast.Node, string)) {
	t.Helper()
	listed := map[types.Object]*ast.Ident{}
	s.each(func(node ast.Node) {
		if spec, ok := node.(*ast.ValueSpec); ok && spec.Names[0].Name == "Systems" {
			for _, row := range spec.Values[0].(*ast.CompositeLit).Elts {
				name, plain := row.(*ast.CompositeLit).Elts[1].(*ast.Ident)
				if !plain {
					offend(row, "a system must be a plain function, which can keep no state")
				}
				listed[s.info.Uses[name]] = name
			}
		}
	})
	if len(listed) != len(Systems) {
		t.Fatalf("found %d of %d systems", len(listed), len(Systems))
	}
	s.each(func(node ast.Node) {
		var written []ast.Expr
		switch node := node.(type) {
		case *ast.Ident:
			if entry := listed[s.info.Uses[node]]; entry != nil && entry != node {
				offend(node, "only the list may name a system: queue the work in a component")
			}
		case *ast.AssignStmt:
			written = node.Lhs
		case *ast.IncDecStmt:
			written = []ast.Expr{node.X}
		}
		for _, place := range written {
			if root, ok := s.info.Uses[rootOf(place)].(*types.Var); ok && root.Parent() == s.pkg.Scope() {
				offend(place, "a system may keep no state: put it in a singleton component")
			}
		}
	})
}

func rootOf(place ast.Expr) *ast.Ident {
	switch place := place.(type) {
	case *ast.Ident:
		return place
	case *ast.SelectorExpr:
		return rootOf(place.X)
	case *ast.IndexExpr:
		return rootOf(place.X)
	case *ast.StarExpr:
		return rootOf(place.X)
	}
	return nil
}

// checkPurity keeps out all that could differ between two machines.
func (s *source) checkPurity(offend func(ast.Node, string)) {
	s.each(func(node ast.Node) {
		switch node := node.(type) {
		case *ast.ImportSpec:
			if node.Path.Value != `"time"` {
				offend(node, "the game may import only time, for its Duration")
			}
		case *ast.GoStmt:
			offend(node, "the game may start no goroutine")
		case *ast.Ident:
			if called, ok := s.info.Uses[node].(*types.Func); ok && called.Pkg() != s.pkg {
				offend(node, "the game may not read a clock: count ticks")
			}
		case ast.Expr:
			switch kind := s.info.Types[node].Type.(type) {
			case *types.Map:
				offend(node, "a map's order varies: use a slice indexed by entity")
			case *types.Basic:
				if kind.Info()&types.IsFloat != 0 {
					offend(node, "floats round differently on other CPUs: use integers")
				}
			}
		}
	})
}
