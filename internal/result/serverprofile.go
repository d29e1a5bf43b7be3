package result

// A ServerProfile says where a Go server's CPU time and memory went.
type ServerProfile struct {
	// The CPU was profiled from From to Until, and the heap then.
	From  Seconds    `json:"from"`
	Until Seconds    `json:"until"`
	CPU   []Function `json:"cpu"`
	Heap  []Function `json:"heap,omitempty"`
	// The profiles themselves are saved beside the result, so one that was read lacks them.
	CPUFile  []byte `json:"-"`
	HeapFile []byte `json:"-"`
}

// A Function is one of those that took most.
type Function struct {
	Name string `json:"name"`
	// Flat is what it took itself and in the standard library: nanoseconds of CPU, or bytes in use.
	Flat int64 `json:"flat"`
	// Share is Flat's part of the whole. CumulativeShare includes the functions that it calls.
	Share           float64 `json:"share"`
	CumulativeShare float64 `json:"cumulative_share"`
}
