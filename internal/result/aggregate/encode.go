package aggregate

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"math"
	"sync"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

// The library sets up a compressor of a megabyte for each histogram, and a
// result has several for each group in each phase. Only the fastest level is cheap to reset.
var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // The level is valid.
	return w
}}

// Encode returns the buckets in HdrHistogram's compressed V2 encoding.
func (h *Histogram) Encode() string {
	var counts []byte
	next := 0
	for lowest, n := range h.Buckets.ForEachBucket {
		index, _ := h.Precision.bucket(lowest)
		if empty := index - next; empty == 1 {
			counts = binary.AppendVarint(counts, 0)
		} else if empty > 1 {
			counts = binary.AppendVarint(counts, int64(-empty))
		}
		counts, next = binary.AppendVarint(counts, n), index+1
	}
	const zigZag = 0x10 // in a cookie, the kind of count
	be := binary.BigEndian
	head := be.AppendUint32(nil, uint32(hdr.V2EncodingCookieBase|zigZag))
	head = be.AppendUint32(head, uint32(len(counts)))
	head = be.AppendUint32(head, 0) // no index offset
	head = be.AppendUint32(head, uint32(h.Precision))
	head = be.AppendUint64(head, 1)
	head = be.AppendUint64(head, MaxSteps)
	head = be.AppendUint64(head, math.Float64bits(1)) // no conversion

	var compressed bytes.Buffer
	w := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	w.Reset(&compressed)
	_, _ = w.Write(append(head, counts...)) // A buffer takes every write.
	_ = w.Close()

	out := be.AppendUint32(nil, uint32(hdr.V2CompressedEncodingCookieBase|zigZag))
	out = be.AppendUint32(out, uint32(compressed.Len()))
	return base64.StdEncoding.EncodeToString(append(out, compressed.Bytes()...))
}
