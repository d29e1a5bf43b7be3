package cli

import (
	"regexp"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

var plainWord = regexp.MustCompile(`^[\pL\pN_./:@+,=-]+$`)

// shellWord writes text so that a shell takes it for one word.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(units.Printable(text), "'", `'\''`) + "'"
}

// shellPath is shellWord for a path, which must not be taken for a flag.
func shellPath(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return shellWord(path)
}
