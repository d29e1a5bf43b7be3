package child

import (
	"os"
	"slices"
)

// passed is what programs need to find their tools, home and language.
var passed = []string{
	"PATH", "HOME", "USER", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE",
	"SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP", "PATHEXT",
}

// Env returns a short list of loadbot's environment variables, and those that
// are named, for exec.Cmd.Env. The rest stay behind, for they may be secrets.
func Env(names ...string) []string {
	env := []string{} // not nil, which would pass everything
	for _, name := range slices.Concat(passed, names) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
