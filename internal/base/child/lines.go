package child

// A LineWriter cuts a program's output into lines, and skips the empty ones.
type LineWriter struct {
	// Take gets each line without its end, and may not keep it.
	Take func(line []byte)
	// BytesMax is how much of a line is taken. The rest is dropped.
	BytesMax int

	line []byte
}

// Write never fails.
func (w *LineWriter) Write(p []byte) (int, error) {
	for _, b := range p {
		switch {
		case b == '\n' || b == '\r':
			w.Flush()
		case b == 0: // the other half of a character in UTF-16, which some Windows programs print
		case len(w.line) < w.BytesMax:
			w.line = append(w.line, b)
		}
	}
	return len(p), nil
}

// Flush takes a line that has no end yet.
func (w *LineWriter) Flush() {
	if len(w.line) > 0 {
		w.Take(w.line)
		w.line = w.line[:0]
	}
}
