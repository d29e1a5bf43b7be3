package setup

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config/placeholder"
)

const (
	lineShown  = 2000
	depthShown = 8
)

// tellingKey matches the keys whose text explains a reply. Any other may be a token.
var tellingKey = regexp.MustCompile(`(?i)^(errors?|error_?(description|message|code)|message|status|state|detail|reason|title)$`)

// valueAsKey matches the keys of a reply that is a table by token, ID or e-mail address.
var valueAsKey = regexp.MustCompile(`.@|\d.*\d.*\d`)

func (v *visit) maskedKey(key string) string {
	if valueAsKey.MatchString(key) && !isAddressOrTime(key) {
		return secret.Masked
	}
	return v.secrets.Mask(key)
}

func (v *visit) show(line string) {
	if len(line) > lineShown {
		line = strings.ToValidUTF8(line[:lineShown], "") + "…"
	}
	v.Show(units.Printable(line))
}

// showRequest masks the request's values by leaving their placeholders in.
func (v *visit) showRequest(s *step) {
	if v.Show == nil {
		return
	}
	hide := func(name, text string) string {
		if secret.IsName(name) && placeholder.All(text) == nil {
			return secret.Masked
		}
		return v.secrets.Mask(text)
	}
	v.show(s.Name)
	v.show("  > " + s.Method + " " + hide("", s.URL))
	for _, name := range slices.Sorted(maps.Keys(s.header)) {
		v.show("  > " + name + ": " + hide(name, s.header.Get(name)))
	}
	if s.Body != "" {
		v.show("  > " + hide("", s.Body))
	}
}

func (v *visit) showReply(r reply) {
	if v.Show == nil {
		return
	}
	v.show(strings.TrimRight("  < "+strconv.Itoa(r.status)+" "+http.StatusText(r.status), " "))
	if wait, ok := r.retryAfter(); ok {
		v.show("  < Retry-After: " + units.FormatDuration(wait))
	}
	if gjson.ValidBytes(r.body) {
		v.show("  < " + v.masked(gjson.ParseBytes(r.body), "", 0))
	} else if len(r.body) > 0 {
		v.show("  < " + v.secrets.Mask(r.describe()))
	}
}

// masked writes the shape of a reply, with only the values that are safe to show.
func (v *visit) masked(node gjson.Result, key string, depth int) string {
	var items []string
	switch target := v.session.Target; {
	case node.Type == gjson.JSON && depth == depthShown:
		return "…"
	case node.IsObject():
		node.ForEach(func(key, item gjson.Result) bool {
			items = append(items, strconv.Quote(v.maskedKey(key.Str))+": "+v.masked(item, key.Str, depth+1))
			return true
		})
		return "{" + strings.Join(items, ", ") + "}"
	case node.IsArray():
		for _, item := range node.Array() {
			items = append(items, v.masked(item, key, depth+1))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case node.Type == gjson.String && target != nil && node.Str == target.Name():
		return strconv.Quote(node.Str)
	case node.Type == gjson.String && tellingKey.MatchString(key):
		return strconv.Quote(v.secrets.Mask(node.Str))
	case node.Type == gjson.String && node.Str != "":
		return strconv.Quote(secret.Masked)
	case node.Type == gjson.Number && secret.IsName(key):
		return secret.Masked
	}
	return v.secrets.Mask(node.Raw)
}
