package result

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/loadbot-project/loadbot/internal/base/clock"
)

// digestBytes is how much of the hash is kept: plenty against accidents.
const digestBytes = 16

// digest hashes the integers behind every figure of a virtual run.
func (r *Result) digest() string {
	if r.Run.Clock != clock.Virtual || r.Run.NoDigest != "" {
		return ""
	}
	hash := sha256.New()
	var data []byte
	write := func(label string, f *Figures) {
		data = f.appendIntegers(appendText(data[:0], label))
		hash.Write(data)
	}
	r.eachFigures(func(place Figure, f *Figures) { write(place.selectors(), f) })
	for i := range r.Timeline {
		write("timeline", &r.Timeline[i].Figures)
	}
	return hex.EncodeToString(hash.Sum(nil)[:digestBytes])
}

// appendIntegers leaves out what is 0, so that a new metric or cause changes
// only the digests of runs in which it occurs.
func (f *Figures) appendIntegers(data []byte) []byte {
	data = binary.AppendVarint(data, f.BotMicroseconds)
	for _, name := range sortedKeys(f.Metrics) {
		data = f.Metrics[name].appendIntegers(data, name)
	}
	return data
}

func (m *Metric) appendIntegers(data []byte, name string) []byte {
	if m == nil || m.Count == 0 {
		return data
	}
	data = appendText(data, name)
	for _, n := range []int64{m.Count, m.Samples.Sum, m.Samples.Min, m.Samples.Max, m.Samples.Clamped} {
		data = binary.AppendVarint(data, n)
	}
	for _, cause := range m.CausesByCount() {
		data = binary.AppendVarint(appendText(data, cause), m.Causes[cause])
	}
	if len(m.Parts) > 0 { // Sorting allocates even for none.
		for _, cause := range sortedKeys(m.Parts) {
			data = m.Parts[cause].appendIntegers(data, cause)
		}
	}
	if m.Readings != nil {
		data = appendText(data, m.Readings.Encode())
	}
	if m.Samples.Buckets != nil {
		for value, n := range m.Samples.Buckets.ForEachBucket {
			data = binary.AppendVarint(binary.AppendVarint(data, value), n)
		}
	}
	return data
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}
