package tidy

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestNoIfHeaderHidesAStatement(t *testing.T) {
	const root = "../../.."
	files, checked := token.NewFileSet(), 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go"):
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		checked++
		for node := range ast.Preorder(file) {
			if statement, ok := node.(*ast.IfStmt); ok && hidesAStatement(statement) {
				t.Errorf("%s: the condition does not test what the header sets: put that statement on its own line",
					strings.TrimPrefix(files.Position(statement.Pos()).String(), root+"/"))
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}

// hidesAStatement allows a header only to make a value that the condition tests.
func hidesAStatement(statement *ast.IfStmt) bool {
	if statement.Init == nil {
		return false
	}
	assignment, ok := statement.Init.(*ast.AssignStmt)
	if !ok || assignment.Tok != token.DEFINE && assignment.Tok != token.ASSIGN {
		return true
	}
	var tested []string
	for node := range ast.Preorder(statement.Cond) {
		if expression, ok := node.(ast.Expr); ok {
			tested = append(tested, types.ExprString(expression))
		}
	}
	return !slices.ContainsFunc(assignment.Lhs, func(set ast.Expr) bool { return slices.Contains(tested, types.ExprString(set)) })
}

func TestWhatCountsAsHidden(t *testing.T) {
	for header, want := range map[string]bool{
		"ready":                            false,
		"err := f(); err != nil":           false,
		"s.conn, err = dial(); err != nil": false,
		"s.n = f(); s.n > 0":               false,
		"s.trace(); s.bot == nil":          true,
		"s.seen = true; s.taken":           true,
		"n++; n > 3":                       true,
		"n += 2; n > 3":                    true,
		"last := len(all) - 1; ready":      true,
	} {
		function, err := parser.ParseExpr("func() { if " + header + " {} }")
		if err != nil {
			t.Fatal(err)
		}
		if got := hidesAStatement(function.(*ast.FuncLit).Body.List[0].(*ast.IfStmt)); got != want {
			t.Errorf("if %s: hidden is %t, want %t", header, got, want)
		}
	}
}
