// Package hugepages puts part of Go's heap in the system's large pages. It changes no result.
//
// A frame touches a dozen pages of its bot, and the processor remembers the addresses of only a few
// thousand. Looking the others up is slow, above all in a virtual machine.
package hugepages

// reserveMin is the least that is worth a collection.
const reserveMin = 16 << 20

// Reserve prepares so many bytes for the allocations that come next. They are in use from
// then on, so ask for no more than will be needed.
func Reserve(bytes int) {
	if bytes >= reserveMin {
		reserve(bytes)
	}
}
