package profiles

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/placeholder"
)

// Results and manifests are passed around, so a profile is written with a
// variable in the place of each secret, and runs again once those are set.

const (
	// A variable with secretPrefix is put back as the profile is read, so it may have placeholders.
	secretPrefix = variablePrefix + "SECRET_"
	// One with setupPrefix is escaped into each request, as any {env.NAME} of a step is.
	setupPrefix = variablePrefix + "SETUP_"
)

// A hider finds the secrets in a profile's tree.
type hider struct {
	// values has the secret of each variable, and variables the reverse, by prefix and value.
	values, variables map[string]string
	// passedOn names the variables that programs are given.
	passedOn []string
}

// hideSecrets gives the tree of a profile without them.
func hideSecrets(root *config.Value) (*config.Value, *hider) {
	h := &hider{values: map[string]string{}, variables: map[string]string{}}
	return h.group(root, ""), h
}

// CommandWithoutSecrets gives the words of options.command as a profile should
// have them, and the variables that stand in them.
func CommandWithoutSecrets(command []string) (words, variables []string) {
	list := &config.Value{Kind: config.List, Key: "command"}
	for _, word := range command {
		list.Items = append(list.Items, config.Text(word))
	}
	hidden, found := hideSecrets(config.Block(config.Block(list).As("options")))
	for _, item := range hidden.At("options.command").Items {
		words = append(words, item.Text)
	}
	return words, slices.Sorted(maps.Keys(found.values))
}

// group hides the secrets of a group or of the whole profile. It looks only at
// the keys whose contents are not ours, so a phase may be called "key".
func (h *hider) group(v *config.Value, path string) *config.Value {
	return rewrite(v, func(_ int, item *config.Value) *config.Value {
		switch units.Fold(item.Key) {
		case "options", "labels", units.Fold("behaviour"):
			return h.hide(item, place{path: config.Join(path, item.Key)})
		case "groups":
			return rewrite(item, func(_ int, group *config.Value) *config.Value { return h.group(group, group.Key) })
		case "setup":
			return rewrite(item, func(i int, step *config.Value) *config.Value {
				name := "step" + strconv.Itoa(i+1)
				if written := step.Item("name"); written != nil {
					name = written.Text
				}
				return h.hide(step, place{path: name, step: name})
			})
		}
		return item
	})
}

// A place is where a value stands.
type place struct {
	// path leads to it, and step names its setup step, if it is in one.
	path, step string
	// name is the name of a secret that it stands under, if any.
	name string
	// nested says that it is deeper than the block that the search began with.
	nested bool
	// inCommand says that it is a word of a command.
	inCommand bool
}

func (at place) under(key, name string) place {
	return place{path: config.Join(at.path, key), step: at.step, name: name, nested: true}
}

// declarations are the keys under which names such as token_errors stand for no secret.
var declarations = []string{"save", "tls", "custom_metrics", "patterns", "schema"}

func (h *hider) hide(v *config.Value, at place) *config.Value {
	_, isEnv := units.Match(v.Key, []string{"env"})
	if isEnv && at.step == "" {
		for _, entry := range append([]*config.Value{v}, v.Items...) {
			h.passedOn = append(h.passedOn, entry.Text)
		}
	}
	if v.Kind == config.Scalar {
		return withText(v, h.hideIn(v.Text, at))
	}
	if v.Kind == config.List {
		_, at.inCommand = units.Match(v.Key, []string{"command", "server"})
		return rewrite(v, func(i int, _ *config.Value) *config.Value { return h.hideWord(v.Items[:i+1], at) })
	}
	return rewrite(v, func(_ int, item *config.Value) *config.Value {
		inner := at.under(item.Key, "")
		switch _, declares := units.Match(item.Key, declarations); {
		case at.name != "":
			inner.name = at.name + "_" + item.Key
		case declares && !at.nested:
			return item
		case secret.IsName(item.Key):
			inner.name = item.Key
		}
		return h.hide(item, inner)
	})
}

// hideWord hides the last of a list's items so far, which may be those of a command or of env.
func (h *hider) hideWord(words []*config.Value, at place) *config.Value {
	last := len(words) - 1
	word := words[last]
	name, value, isPair := strings.Cut(word.Text, "=")
	switch {
	case at.name != "":
		at = at.under(strconv.Itoa(last), at.name)
	case isPair && isSecretName(name): // API_TOKEN=… or --password=…, to the end of the word
		return withText(word, name+"="+h.variable(value, at.under(name, name)))
	case endsInSecretFlag(words[:last]) && !strings.HasPrefix(word.Text, "-"):
		at = at.under(words[last-1].Text, words[last-1].Text)
	}
	return h.hide(word, at)
}

var flagName = regexp.MustCompile(`^[-+/]*[\w-]+$`)

func isSecretName(word string) bool { return flagName.MatchString(word) && secret.IsName(word) }

// endsInSecretFlag finds --password, or Quake's +set password. Any other word may be a metric's name, say.
func endsInSecretFlag(words []*config.Value) bool {
	n := len(words)
	if n == 0 || !isSecretName(words[n-1].Text) {
		return false
	}
	return strings.ContainsAny(words[n-1].Text[:1], "-+/") || n > 1 && strings.HasPrefix(words[n-2].Text, "+set")
}

func (h *hider) hideIn(text string, at place) string {
	if at.name != "" {
		return h.variable(text, at)
	}
	replace := secret.ReplaceNamed
	if at.inCommand {
		replace = secret.ReplaceInArgument
	}
	return replace(text, func(name, value string) string {
		return h.variable(value, at.under(name, name))
	})
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// variable gives the placeholder that stands for a value, or the value if it gives nothing away.
func (h *hider) variable(value string, at place) string {
	if secret.PartsOf(value) == nil {
		return value
	}
	prefix, name := secretPrefix, at.path
	switch {
	case at.step != "" && placeholder.All(value) == nil:
		prefix, name = setupPrefix, at.step+"_"+at.name
	case at.path == "options."+at.name && !strings.Contains(at.name, "-"):
		prefix, name = optionsPrefix, at.name
	}
	name = prefix + strings.ToUpper(strings.Trim(notInName.ReplaceAllString(name, "_"), "_"))
	key := name + "=" + value
	if prefix == secretPrefix {
		key = value // Each group repeats what it inherits.
	}
	if h.variables[key] == "" {
		variable := name
		for n := 2; h.values[variable] != ""; n++ {
			variable = fmt.Sprint(name, "_", n)
		}
		h.variables[key], h.values[variable] = variable, value
	}
	return placeholder.Ref{Kind: placeholder.Env, Name: h.variables[key]}.String()
}

// rewrite returns v with each item changed, and v itself if none is.
func rewrite(v *config.Value, change func(i int, item *config.Value) *config.Value) *config.Value {
	items := make([]*config.Value, len(v.Items))
	for i, item := range v.Items {
		items[i] = change(i, item)
	}
	if slices.Equal(items, v.Items) {
		return v
	}
	changed := *v
	changed.Items = items
	return &changed
}

func withText(v *config.Value, text string) *config.Value {
	if text == v.Text {
		return v
	}
	changed := *v
	changed.Text, changed.Quoted = text, true
	return &changed
}

// restoreSecrets puts back the secrets whose variables are set. For each other one, it adds a fault to unset.
func restoreSecrets(v *config.Value, unset *config.Faults) *config.Value {
	if v.Kind != config.Scalar || !strings.Contains(v.Text, variablePrefix) {
		return rewrite(v, func(_ int, item *config.Value) *config.Value { return restoreSecrets(item, unset) })
	}
	return withText(v, placeholder.Fill(v.Text, func(ref placeholder.Ref, _ string) string {
		if ref.Kind != placeholder.Env || !strings.HasPrefix(ref.Name, secretPrefix) && !strings.HasPrefix(ref.Name, optionsPrefix) {
			return ref.String()
		}
		value := os.Getenv(ref.Name)
		if value == "" {
			unset.Add(v.Pos, "", "a secret was left out here when the profile was written: set the variable %s to it", units.Printable(ref.Name))
			return ref.String()
		}
		return value
	}))
}

// CheckSecrets tells of each variable that stands in a secret's place, and is not set.
func (p *Profile) CheckSecrets() error { return p.unsetSecrets.Err() }

// Secrets returns a new set of those that the profile spells out, and of the variables that it names or passes on.
func (p *Profile) Secrets() *secret.Set {
	set := new(secret.Set)
	tree := restoreSecrets(p.source.tree, new(config.Faults))
	_, found := hideSecrets(tree)
	for _, value := range found.values {
		set.Add(secret.PartsOf(value)...)
		if strings.Contains(value, "{bot}") { // pass{bot} is too short to be found in pass7
			for bot := range min(p.Bots(), MaxBots) {
				set.Add(secret.PartsOf(strings.ReplaceAll(value, "{bot}", strconv.Itoa(bot)))...)
			}
		}
	}
	for _, name := range slices.Concat(found.passedOn, variablesIn(tree)) {
		set.Add(os.Getenv(name))
		set.Add(secret.PartsOf(os.Getenv(name))...)
	}
	return set
}

// HideInLabels takes cells of the data, which is read apart from the profile.
func (p *Profile) HideInLabels(cells ...string) {
	if len(p.Labels) > 0 {
		p.source.cells.Add(cells...)
	}
}

// MaskedLabels returns the labels without their secrets. No run needs those, so no variable takes their place.
func (p *Profile) MaskedLabels() map[string]string {
	if len(p.Labels) == 0 {
		return nil
	}
	secrets, masked := p.Secrets(), map[string]string{}
	mask := func(text string) string { return p.source.cells.Mask(secrets.Mask(text)) }
	for _, name := range slices.Sorted(maps.Keys(p.Labels)) {
		value := p.Labels[name]
		if secret.IsName(name) && secret.PartsOf(value) != nil { // It may be too short for Mask to look for.
			value = secret.Masked
		}
		masked[mask(name)] = mask(value)
	}
	return masked
}

// HasSecretsOf reports whether two profiles spell out the same ones.
func (p *Profile) HasSecretsOf(other *Profile) bool {
	_, own := hideSecrets(p.source.tree)
	_, others := hideSecrets(other.source.tree)
	return slices.Equal(slices.Compact(slices.Sorted(maps.Values(own.values))), slices.Compact(slices.Sorted(maps.Values(others.values))))
}

// variablesIn lists the variables that the placeholders in v name.
func variablesIn(v *config.Value) (names []string) {
	for _, item := range v.All() {
		for _, ref := range placeholder.All(item.Text) {
			if ref.Kind == placeholder.Env {
				names = append(names, ref.Name)
			}
		}
		names = append(names, variablesIn(item)...)
	}
	return names
}
