package child

import "os"

// Open gives none: a console of Windows would wrap and redraw the lines.
func (*Terminal) Open() (ours int, theirs *os.File) { return -1, nil }
