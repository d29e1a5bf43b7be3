package cli

import (
	"bytes"
	"encoding/json"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/loadbot-project/loadbot/internal/profiles"
)

const (
	// plainHostForm is what nothing but a host looks like, and nameForm is a name of letters with a dot.
	plainHostForm = `\d{1,3}(?:\.\d{1,3}){3}|localhost`
	nameForm      = `(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}`
	hostForm      = plainHostForm + `|\[[0-9A-Fa-f:.]+\]|` + nameForm
	// before is what an address may follow in a word, as in --connect=, name@ and ws://.
	before = `(^|[=@]|://)`
)

var (
	addressInWord = regexp.MustCompile(before + `(` + hostForm + `):(\d{1,5})\b`)
	hostWord      = regexp.MustCompile(`^(.*[=@])?(` + plainHostForm + `|` + nameForm + `)$`)
	plainHostWord = regexp.MustCompile(`^(.*[=@])?(` + plainHostForm + `)$`)
	portWord      = regexp.MustCompile(`^((?i:.*port)=|-p)?(\d{2,5})$`)
	// serverOption names the server.
	serverOption = regexp.MustCompile(`(?i)^[-+]+(connect[-_a-z]*|join|(server[-_]?)?(host(name)?|addr(ess)?|ip|url)|server)$`)
	assignment   = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	// ownOption names an address of the client's own.
	ownOption    = regexp.MustCompile(`(?i)^[-+].*(bind|listen|local|source)[-_a-z]*$`)
	anyInterface = regexp.MustCompile(`\b0\.0\.0\.0\b`)
	placeholder  = regexp.MustCompile(`\{(?:(?:var|data|saved)\.)?\w+\}`)
)

// A clientLine is a client's command line, as a profile has it.
type clientLine struct {
	// Env has the assignments that stood before the program, as a shell reads them.
	Env, Command []string
	// Target is the server that the line named, or "".
	Target string
}

// newClientLine puts placeholders where the words name a server. The profile will be in dir.
func newClientLine(words []string, dir string) clientLine {
	program := max(0, slices.IndexFunc(words, func(word string) bool { return !assignment.MatchString(word) }))
	c := clientLine{Env: asText(words[:program]), Command: asText(words[program:])}
	c.Command[0] = fromFolder(words[program], dir)
	if !c.takeAddress() {
		c.takeHostAndPort()
	}
	return c
}

// asText keeps what is in braces from being taken for a placeholder.
func asText(words []string) (escaped []string) {
	for _, word := range words {
		escaped = append(escaped, placeholder.ReplaceAllString(word, "{$0}"))
	}
	return escaped
}

// hideSecrets puts a variable in the place of each, and returns their names.
func (c *clientLine) hideSecrets() []string {
	words, variables := profiles.CommandWithoutSecrets(slices.Concat(c.Env, c.Command))
	c.Env, c.Command = words[:len(c.Env)], words[len(c.Env):]
	return variables
}

// fromFolder makes a relative path of a program hold from dir, where the profile will run it.
func fromFolder(program, dir string) string {
	if dir == "." || filepath.IsAbs(program) || filepath.Base(program) == program {
		return program
	}
	absolute, _ := filepath.Abs(program) // Without a current folder, no profile can be written either.
	from, _ := filepath.Abs(dir)
	if relative, err := filepath.Rel(from, absolute); err == nil {
		return strings.Replace("./"+filepath.ToSlash(relative), "./../", "../", 1)
	}
	return absolute
}

// optionOf names the option that the i'th word is the value of.
func (c *clientLine) optionOf(i int) string {
	if name, _, joined := strings.Cut(c.Command[i], "="); joined {
		return name
	}
	return c.Command[i-1]
}

// find gives the first argument that has the form, and is not for the client's own end, or -1.
func (c *clientLine) find(form *regexp.Regexp, wanted func(i int) bool) int {
	for i := 1; i < len(c.Command); i++ {
		if form.MatchString(c.Command[i]) && !ownOption.MatchString(c.optionOf(i)) && !anyInterface.MatchString(c.Command[i]) && wanted(i) {
			return i
		}
	}
	return -1
}

// findServer prefers a word of the form named, under an option that is for the server, to the first of the form plain.
func (c *clientLine) findServer(named, plain *regexp.Regexp) int {
	if i := c.find(named, func(i int) bool { return serverOption.MatchString(c.optionOf(i)) }); i >= 0 {
		return i
	}
	return c.find(plain, func(int) bool { return true })
}

func (c *clientLine) takeAddress() bool {
	i := c.findServer(addressInWord, addressInWord)
	if i < 0 {
		return false
	}
	parts := addressInWord.FindStringSubmatch(c.Command[i])
	c.Target = parts[2] + ":" + parts[3]
	c.Command[i] = strings.Replace(c.Command[i], c.Target, "{target}", 1)
	return true
}

// takeHostAndPort finds a port that is named as one, or that follows the host.
func (c *clientLine) takeHostAndPort() {
	host := c.findServer(hostWord, plainHostWord) // Any other name is more likely a file's.
	port := c.find(portWord, func(i int) bool {
		option := strings.ToLower(c.optionOf(i))
		return i == host+1 || strings.HasSuffix(option, "port") || option == "-p" || strings.HasPrefix(c.Command[i], "-p")
	})
	if host < 0 || port < 0 {
		return
	}
	c.Target = net.JoinHostPort(hostWord.FindStringSubmatch(c.Command[host])[2], portWord.FindStringSubmatch(c.Command[port])[2])
	c.Command[host] = hostWord.ReplaceAllString(c.Command[host], "${1}{target_host}")
	c.Command[port] = portWord.ReplaceAllString(c.Command[port], "${1}{target_port}")
}

// profile fills in a starter. A JSON string is also one in YAML and TOML.
func (c *clientLine) profile(format string) ([]byte, error) {
	name := "command" + format
	starter, err := template.New(name).Funcs(template.FuncMap{"quote": quoteJSON}).ParseFS(starters, "starter/"+name)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = starter.Execute(&text, c)
	return text.Bytes(), err
}

func quoteJSON(word string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(word)
	return strings.TrimSpace(text.String()), err
}
