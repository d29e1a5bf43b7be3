//go:build long

package api

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/loadbot-project/loadbot"

func TestGoAPIIsRecorded(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, module+"/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages do not load: %v", err)
	}
	var lines []string
	for _, p := range loaded {
		if p.Name == "main" || isInternal(p.Types) {
			continue
		}
		s := surface{pkg: p.Types}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				s.addObject(object)
			}
		}
		lines = append(lines, s.lines...)
	}
	assertRecorded(t, "go.txt", lines)
}

func isInternal(p *types.Package) bool { return strings.Contains(p.Path()+"/", "/internal/") }

// A surface is what one package exports, a line for each thing that could break.
type surface struct {
	pkg   *types.Package
	lines []string
}

func (s *surface) add(format string, args ...any) {
	path := strings.TrimPrefix(s.pkg.Path(), "github.com/loadbot-project/")
	s.lines = append(s.lines, path+": "+fmt.Sprintf(format, args...))
}

func (s *surface) qualify(p *types.Package) string {
	if p == s.pkg {
		return ""
	}
	return p.Name()
}

func (s *surface) addObject(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		s.add("%s = %s", types.ObjectString(object, s.qualify), object.Val().ExactString())
	case *types.TypeName:
		s.addType(object)
	default:
		s.add("%s", types.ObjectString(object, s.qualify))
	}
}

func (s *surface) addType(object *types.TypeName) {
	name, of := object.Name(), types.Unalias(object.Type())
	if object.IsAlias() {
		s.add("type %s = %s", name, types.TypeString(of, s.qualify))
		// An alias makes public what would otherwise be internal.
		if named, ok := of.(*types.Named); !ok || named.Obj().Pkg() == nil || !isInternal(named.Obj().Pkg()) {
			return
		}
	}
	declared := types.TypeString(object.Type(), s.qualify) // with its type parameters
	switch under := of.Underlying().(type) {
	case *types.Struct:
		s.add("type %s struct", declared)
		for field := range under.Fields() {
			if field.Exported() {
				s.add("type %s, field %s %s", name, field.Name(), types.TypeString(field.Type(), s.qualify))
			}
		}
	case *types.Interface:
		// A new method breaks those who implement it, so it changes this line too.
		s.add("type %s interface of %d methods", declared, under.NumMethods())
	default:
		s.add("type %s %s", declared, types.TypeString(under, s.qualify))
	}
	onValue := types.NewMethodSet(of)
	s.addMethods(name, onValue, new(types.MethodSet))
	s.addMethods("*"+name, types.NewMethodSet(types.NewPointer(of)), onValue)
}

func (s *surface) addMethods(receiver string, methods, except *types.MethodSet) {
	for method := range methods.Methods() {
		if m := method.Obj(); m.Exported() && except.Lookup(m.Pkg(), m.Name()) == nil {
			s.add("method (%s) %s%s", receiver, m.Name(), strings.TrimPrefix(types.TypeString(method.Type(), s.qualify), "func"))
		}
	}
}
