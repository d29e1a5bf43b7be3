//go:build long

package api

import (
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// flatten declares all that the public packages export, and every type of the
// module that this exposes, in the source of one package: driver/metric.ID
// becomes Driver_metric_ID. Given separate packages, apidiff would not follow
// a type that moves to another and leaves an alias behind.
func flatten(public []*types.Package) string {
	f := flattener{scopes: map[string]*types.Scope{}, imports: map[string]bool{}, declared: map[string]string{}}
	for _, p := range public {
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				f.declare(object)
			}
		}
	}
	text := "// Recorded by a test in api, and never to be changed.\npackage api\n\n" + strings.Join(slices.Sorted(maps.Keys(f.imports)), "")
	for _, name := range slices.Sorted(maps.Keys(f.declared)) {
		text += f.declared[name]
	}
	return text
}

type flattener struct {
	// scopes has the module's packages, by their prefixes.
	scopes  map[string]*types.Scope
	imports map[string]bool
	// declared has the source of each object, by its flat name.
	declared map[string]string
}

func isInternal(p *types.Package) bool { return strings.Contains(p.Path()+"/", "/internal/") }

var notInAName = regexp.MustCompile(`\W`)

// prefix is in lower case for an internal package, whose names may change.
func prefix(p *types.Package) string {
	path := strings.TrimPrefix(p.Path(), module+"/")
	if p.Path() == module {
		path = p.Name()
	}
	if !isInternal(p) {
		path = strings.ToUpper(path[:1]) + path[1:]
	}
	return notInAName.ReplaceAllString(path, "_") + "_"
}

func flatName(object types.Object) string {
	if !object.Exported() {
		return "_" + prefix(object.Pkg()) + object.Name()
	}
	return prefix(object.Pkg()) + object.Name()
}

var ownName = regexp.MustCompile(`(\w+_)\.(\w+)`)

// spell writes a type, and declares those of the module that it names.
func (f *flattener) spell(t types.Type) string {
	text := types.TypeString(t, func(p *types.Package) string {
		if !strings.HasPrefix(p.Path()+"/", module+"/") {
			name := notInAName.ReplaceAllString(p.Path(), "")
			f.imports[fmt.Sprintf("import %s %q\n", name, p.Path())] = true
			return name
		}
		f.scopes[prefix(p)] = p.Scope()
		return prefix(p)
	})
	return ownName.ReplaceAllStringFunc(text, func(qualified string) string {
		scope, name, _ := strings.Cut(qualified, ".")
		return f.declare(f.scopes[scope].Lookup(name))
	})
}

func (f *flattener) signature(t types.Type) string { return strings.TrimPrefix(f.spell(t), "func") }

// declare returns the object's flat name.
func (f *flattener) declare(object types.Object) string {
	name := flatName(object)
	if _, ok := f.declared[name]; ok {
		return name
	}
	f.declared[name] = "" // a type may name itself
	var source string
	switch object := object.(type) {
	case *types.Const:
		value := object.Val().ExactString()
		if object.Val().Kind() == constant.Float {
			value = "1.0 * " + value // it is a fraction
		}
		if spelt := f.spell(object.Type()); !strings.HasPrefix(spelt, "untyped ") {
			value = spelt + "(" + value + ")"
		}
		source = fmt.Sprintf("const %s = %s\n", name, value)
	case *types.Var:
		source = fmt.Sprintf("var %s %s\n", name, f.spell(object.Type()))
	case *types.Func:
		source = fmt.Sprintf("func %s%s {}\n", name, f.signature(object.Type()))
	case *types.TypeName:
		source = f.declareType(object.Type())
	}
	f.declared[name] = source
	return name
}

func (f *flattener) declareType(t types.Type) string {
	if alias, ok := t.(*types.Alias); ok {
		return fmt.Sprintf("type %s = %s\n", f.spell(alias), f.spell(alias.Rhs()))
	}
	named := t.(*types.Named)
	source := fmt.Sprintf("type %s %s\n", f.spell(named), f.body(named.Underlying()))
	receiver := flatName(named.Obj())
	if named.TypeParams().Len() > 0 {
		var params []string
		for param := range named.TypeParams().TypeParams() {
			params = append(params, param.String())
		}
		receiver += "[" + strings.Join(params, ", ") + "]"
	}
	onValue := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if m, star := method.Obj(), "*"; m.Exported() {
			if onValue.Lookup(m.Pkg(), m.Name()) != nil {
				star = ""
			}
			source += fmt.Sprintf("func (%s%s) %s%s {}\n", star, receiver, m.Name(), f.signature(method.Type()))
		}
	}
	return source
}

// body keeps of a struct's private fields only whether they can be compared.
func (f *flattener) body(t types.Type) string {
	var lines string
	switch t := t.(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if !field.Exported() {
				continue
			}
			lines += fmt.Sprintf("\t%s %s\n", field.Name(), f.spell(field.Type()))
			if field.Embedded() { // really embedded, it would take its type's flat name
				lines += fmt.Sprintf("\t%s_is_embedded struct{}\n", field.Name())
			}
		}
		if !types.Comparable(t) {
			lines += "\t_ func()\n"
		}
		return "struct {\n" + lines + "}"
	case *types.Interface:
		if t.IsMethodSet() {
			for method := range t.Methods() {
				lines += fmt.Sprintf("\t%s%s\n", method.Name(), f.signature(method.Type()))
			}
			return "interface {\n" + lines + "}"
		}
	}
	return f.spell(t)
}
