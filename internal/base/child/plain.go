package child

import (
	"bytes"
	"regexp"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

// Plain is a line as a person sees it, without colours or a byte-order mark.
func Plain(line []byte) []byte {
	for _, mark := range []string{"\ufeff", "\xff\xfe", "\xfe\xff"} {
		line = bytes.TrimPrefix(line, []byte(mark))
	}
	if bytes.IndexByte(line, '\x1b') < 0 {
		return line
	}
	return colourCode.ReplaceAll(line, nil)
}
