package result

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// packFrom is the size of a line that is worth packing. A kubelet rotates a
// pod's log at 10 MiB, and kubectl then shows only what came after.
const packFrom = 1 << 20

// unpackedBytesMax bounds what the packed results of one text grow to.
const unpackedBytesMax = 256 << 20

// packed is a result's JSON, compressed with gzip.
type packed struct {
	Format int    `json:"format"`
	Gzip   []byte `json:"gzip"`
}

// WriteLine writes the result as one line, which survives being mixed with
// other logs. With pack, a long one is compressed to about a quarter.
func (r *Result) WriteLine(w io.Writer, pack bool) error {
	line, err := marshal(r)
	if err == nil && pack && len(line) > packFrom {
		var compressed bytes.Buffer
		zipper := gzip.NewWriter(&compressed)
		_, _ = zipper.Write(line) // a buffer never fails
		_ = zipper.Close()
		line, err = marshal(packed{Format, compressed.Bytes()})
	}
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

var packedOpening = regexp.MustCompile(`^\{"format":\d+,"gzip":`)

// unpack gives the JSON of a result, whether or not it was packed. It takes what that adds from room.
func unpack(document []byte, room *int64) ([]byte, error) {
	if !packedOpening.Match(document) {
		return document, nil
	}
	var p packed
	invalid := json.Unmarshal(document, &p)
	unzipper, err := gzip.NewReader(bytes.NewReader(p.Gzip))
	if err == nil {
		document, err = io.ReadAll(io.LimitReader(unzipper, *room+1))
	}
	if err = errors.Join(invalid, err); err != nil {
		return nil, fmt.Errorf("the packed result is damaged (%w): fetch it again", err)
	}
	*room -= int64(len(document))
	if *room < 0 {
		return nil, fmt.Errorf("unpacked, the results are larger than the limit of %s: give each shard's log as a file of its own", units.FormatSize(unpackedBytesMax))
	}
	return document, nil
}
