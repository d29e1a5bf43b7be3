// Package resultfile reads results from files and streams, as shells and editors save them.
// It stands apart from package result, so that what only makes results links no text decoders.
package resultfile

import (
	"fmt"
	"io"

	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/result"
)

// MaxFileBytes is the size of the largest result that is read.
const MaxFileBytes = 256 << 20

// ReadAll reads the results in a file, as Decode does, or in a folder that --out wrote.
func ReadAll(path string) ([]*result.Result, error) {
	path = result.PathOf(path)
	file, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Decode(file, path)
}

// Decode reads the results in r, as result.Parse does.
func Decode(r io.Reader, name string) ([]*result.Result, error) {
	r, done, err := spool(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer done()
	text, err := textfile.DecodeOutput(r, name, MaxFileBytes)
	if err != nil {
		return nil, err
	}
	return result.Parse(text, name)
}
