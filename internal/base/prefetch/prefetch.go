// Package prefetch asks the processor to start loading memory that is about to
// be used. It is only a hint, and changes no result.
//
// On the real clock, a bot's memory has left the caches by its next frame.
// Loaded when first used, each line would stall it in turn; asked for together,
// they all arrive in about the time of one.
package prefetch

import "unsafe"

// bytesMax bounds one request, so that a huge value does not flush the cache.
const bytesMax = 4096

// Value asks for what p points to. It may be nil.
func Value[T any](p *T) { lines(unsafe.Pointer(p), min(unsafe.Sizeof(*p), bytesMax)) }

// Slice asks for the elements of s.
func Slice[T any](s []T) {
	if len(s) > 0 {
		lines(unsafe.Pointer(&s[0]), min(uintptr(len(s))*unsafe.Sizeof(s[0]), bytesMax))
	}
}

// Func asks for what the function that f points to has captured, such as the receiver of a method value. It may be nil.
func Func[F any](f *F) { lines(*(*unsafe.Pointer)(unsafe.Pointer(f)), 1) }

// Held asks for the first two lines of what the interface that i points to holds. It may be nil.
func Held[I any](i *I) { lines((*[2]unsafe.Pointer)(unsafe.Pointer(i))[1], 128) }
