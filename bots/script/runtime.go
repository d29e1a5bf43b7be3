package script

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	callDepthMax = 2000
	// framesShown is how much of a stack is.
	framesShown = 8
)

// A runtime is the JavaScript of one life. Within run, its methods throw by
// panicking, which a script can catch as it can any exception.
type runtime struct {
	*goja.Runtime
	// calls counts the starts and ends of run, so it is odd during one.
	calls atomic.Uint64
	// rejected has the promises that have failed with no handler.
	rejected   []*goja.Promise
	uint8Array goja.Value
}

// A native is a function of ours that a script calls.
type native = func(goja.FunctionCall) goja.Value

func newRuntime() *runtime {
	r := &runtime{Runtime: goja.New()}
	r.uint8Array = r.Get("Uint8Array")
	r.SetMaxCallStackSize(callDepthMax)
	r.SetParserOptions(parser.WithDisableSourceMaps) // or a comment in eval's text would have a file read
	r.SetPromiseRejectionTracker(func(p *goja.Promise, operation goja.PromiseRejectionOperation) {
		if operation == goja.PromiseRejectionReject {
			r.rejected = append(r.rejected, p)
		} else {
			r.rejected = slices.DeleteFunc(r.rejected, func(other *goja.Promise) bool { return other == p })
		}
	})
	return r
}

// A crash is how a call into a script has ended badly.
type crash struct {
	text  string
	stack []goja.StackFrame
	// interrupted says that the monitor ended it.
	interrupted bool
}

// run does work that calls into the script, and returns nil unless that crashed.
func (r *runtime) run(work func()) *crash {
	r.calls.Add(1)
	defer r.calls.Add(1)
	c := r.try(work)
	if c == nil && len(r.rejected) > 0 {
		c = r.try(func() { panic(r.rejected[0].Result()) })
	}
	return c
}

func (r *runtime) try(work func()) (c *crash) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case *goja.InterruptedError:
			c = &crash{text: fmt.Sprint(stop.Value()), stack: stop.Stack(), interrupted: true}
		case *goja.StackOverflowError:
			c = &crash{text: fmt.Sprintf("its calls went over %d deep", callDepthMax), stack: stop.Stack()}
		default:
			panic(stop)
		}
	}()
	thrown := r.Try(work)
	if thrown == nil {
		return nil
	}
	c = &crash{text: "a value that has no text", stack: thrown.Stack()}
	_ = r.Try(func() { c.text = child.Excerpt(thrown.Value().String()) }) // that may run the script's own toString
	return c
}

// frames describes the calls in the script's own files, from the innermost.
func (c *crash) frames() (lines []string) {
	for _, frame := range c.stack {
		at := frame.Position()
		if at.Line > 0 && at.Filename != entryName && at.Filename != bundleName && len(lines) < framesShown {
			lines = append(lines, units.Printable(fmt.Sprintf("%s (%s:%d)", frame.FuncName(), at.Filename, at.Line)))
		}
	}
	return lines
}

// place reads on from a sentence about the crash.
func (c *crash) place() string {
	if frames := c.frames(); len(frames) > 0 {
		return " in " + frames[0]
	}
	return ""
}

func (c *crash) trace() string {
	return strings.Join(append([]string{c.text}, c.frames()...), "\n    at ")
}

// must throws an error that came from the script.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *runtime) throw(format string, args ...any) {
	panic(r.NewTypeError("%s", fmt.Sprintf(format, args...)))
}

func call(f goja.Callable, args ...goja.Value) goja.Value { return must(f(goja.Undefined(), args...)) }

func isAbsent(v goja.Value) bool { return v == nil || goja.IsUndefined(v) || goja.IsNull(v) }

// The next methods take an argument or a field, and what to call it if it is of the wrong kind.

func (r *runtime) function(v goja.Value, what string) goja.Callable {
	f, ok := goja.AssertFunction(v)
	if !ok {
		r.throw("%s must be a function", what)
	}
	return f
}

func (r *runtime) object(v goja.Value, what string) *goja.Object {
	o, ok := v.(*goja.Object)
	if !ok {
		r.throw("%s must be an object", what)
	}
	return o
}

func (r *runtime) number(v goja.Value, what string, least, most float64) float64 {
	if v == nil || !goja.IsNumber(v) || goja.IsNaN(v) || v.ToFloat() < least || v.ToFloat() > most {
		r.throw("%s must be a number from %s to %s, not %v", what, units.FormatFloat(least), units.FormatFloat(most), v)
	}
	return v.ToFloat()
}

// bytes returns those that the value holds, and no copy.
func (r *runtime) bytes(v goja.Value, what string) (data []byte) {
	o, ok := v.(*goja.Object)
	if !ok || o.ClassName() == "Array" || r.ExportTo(o, &data) != nil {
		r.throw("%s must be a typed array, a DataView or an ArrayBuffer", what)
	}
	return data
}

func optionalText(v goja.Value) string {
	if isAbsent(v) {
		return ""
	}
	return v.String()
}

// newBytes makes a Uint8Array that owns data.
func (r *runtime) newBytes(data []byte) goja.Value {
	return must(r.New(r.uint8Array, r.ToValue(r.NewArrayBuffer(data))))
}

// fields are those of an object to be made. Their values are goja's own, natives, numbers, text or truth values.
type fields map[string]any

func (r *runtime) newObject(f fields) *goja.Object { return r.assign(r.NewObject(), f) }

// assign sets fields in the order of their names, which a script can see.
func (r *runtime) assign(o *goja.Object, f fields) *goja.Object {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if err := o.Set(name, f[name]); err != nil {
			panic(err)
		}
	}
	return o
}

// action makes a native that returns nothing.
func action(do func(goja.FunctionCall)) native {
	return func(c goja.FunctionCall) goja.Value {
		do(c)
		return goja.Undefined()
	}
}
