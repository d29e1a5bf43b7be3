package result

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/result/estimate"
)

// A schemaNode is as much of a JSON Schema as says which keys there are.
type schemaNode struct {
	Ref                         string `json:"$ref"`
	Required                    []string
	Properties, Definitions     map[string]*schemaNode
	Items, AdditionalProperties *schemaNode
}

// savedAs holds the types that are written as another.
var savedAs = map[reflect.Type]reflect.Type{
	reflect.TypeFor[Metric]():         reflect.TypeFor[metricJSON](),
	reflect.TypeFor[Span]():           reflect.TypeFor[spanJSON](),
	reflect.TypeFor[[]byte]():         reflect.TypeFor[string](),
	reflect.TypeFor[estimate.Tally](): reflect.TypeFor[string](),
}

func TestTheSchemaHasExactlyTheKeysThatAreWritten(t *testing.T) {
	var root schemaNode
	if err := json.Unmarshal([]byte(Schema), &root); err != nil {
		t.Fatal(err)
	}
	type visit struct {
		typ  reflect.Type
		node *schemaNode
	}
	seen := map[visit]bool{}
	var compare func(path string, typ reflect.Type, node *schemaNode)
	compare = func(path string, typ reflect.Type, node *schemaNode) {
		if node == nil {
			t.Errorf("the schema lacks %s", path)
			return
		}
		if name, ok := strings.CutPrefix(node.Ref, "#/definitions/"); ok {
			node = root.Definitions[name]
		}
		switch {
		case seen[visit{typ, node}]: // A metric has parts that are metrics, and figures leave out figures.
		case savedAs[typ] != nil:
			seen[visit{typ, node}] = true
			compare(path, savedAs[typ], node)
		case typ.Implements(reflect.TypeFor[json.Marshaler]()) && typ.Kind() != reflect.Pointer:
		case typ.Kind() == reflect.Pointer:
			compare(path, typ.Elem(), node)
		case typ.Kind() == reflect.Slice:
			compare(path+"[]", typ.Elem(), node.Items)
		case typ.Kind() == reflect.Map:
			compare(path+".*", typ.Elem(), node.AdditionalProperties)
		case typ.Kind() == reflect.Struct:
			seen[visit{typ, node}] = true
			var keys []string
			for _, field := range reflect.VisibleFields(typ) {
				if field.Anonymous || field.Tag.Get("json") == "-" {
					continue
				}
				key, option, _ := strings.Cut(field.Tag.Get("json"), ",")
				keys = append(keys, key)
				compare(path+"."+key, field.Type, node.Properties[key])
				if always := option == ""; always != slices.Contains(node.Required, key) {
					t.Errorf("the schema is wrong on whether %s.%s is required", path, key)
				}
			}
			slices.Sort(keys)
			if !slices.Equal(keys, sortedKeys(node.Properties)) {
				t.Errorf("%s has the keys %q, and the schema %q", path, keys, sortedKeys(node.Properties))
			}
		}
	}
	compare("result", reflect.TypeFor[Result](), &root)
}
