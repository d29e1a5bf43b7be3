package resultfile

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// spoolFrom is the most of a stream that is held in memory before its length is known.
const spoolFrom = 16 << 20

// spool moves a long stream to a temporary file, so that one past the limit is
// refused by its size without ever being in memory. Done removes the file.
func spool(stream io.Reader) (r io.Reader, done func(), err error) {
	nothing := func() {}
	if file, ok := stream.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, nothing, nil
		}
	}
	var head bytes.Buffer
	if _, err := io.CopyN(&head, stream, spoolFrom); errors.Is(err, io.EOF) {
		return &head, nothing, nil
	} else if err != nil {
		return nil, nil, err
	}
	stream = io.MultiReader(&head, stream)
	file, err := os.CreateTemp("", "loadbot-results-")
	if err != nil {
		return stream, nothing, nil //nolint:nilerr // Memory will do on a read-only file system.
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	_ = os.Remove(file.Name())
	done = func() {
		_ = file.Close()
		_ = os.Remove(file.Name())
	}
	if _, err = io.Copy(file, io.LimitReader(stream, MaxFileBytes+1)); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		done()
		return nil, nil, err
	}
	return file, done, nil
}
