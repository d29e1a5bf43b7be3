package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties(2000)
	m.Run()
}

func TestMask(t *testing.T) {
	var s Set
	for _, value := range []string{"eyJhbGciOiJIUzI1NiJ9.payload.signature", `p&ss "word"`, "time", "ab", "abcdefgh", "efghijklm"} {
		s.Add(value)
	}
	for text, want := range map[string]string{
		"--token=eyJhbGciOiJIUzI1NiJ9.payload.signature --fast":                         "--token=*** --fast",
		"cut short: eyJhbGciOiJIUzI1NiJ9.pay…":                                          "cut short: ***",
		`?p=p%26ss+%22word%22&q {"p": "p&ss \"word\""}`:                                 `?p=***&q {"p": "***"}`,
		"cut shorter: eyJhbG…\nnext":                                                    "cut shorter: ***…\nnext",
		"timed out in no time, ab":                                                      "timed out in no ***, ab",
		"overlapping abcdefghijklm.":                                                    "overlapping ***.",
		`new: ?api_key=k1&monkey=2 {"authToken": "t1"} --password p1 udp://ann:p2@host`: `new: ?api_key=***&monkey=2 {"authToken": "***"} --password *** udp://ann:***@host`,
		"token expired: 100% of C:\\new & more":                                         "token expired: 100% of C:\\new & more",
	} {
		if got := s.Mask(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestAValueAfterAColonIsMaskedAndProseIsNot(t *testing.T) {
	for text, want := range map[string]string{
		"> Authorization: Basic YWJj":            "> Authorization: Basic ***",
		"> Cookie: a=one; b=two":                 "> Cookie: ***",
		`{"token": {"v": "a"}, "key": ["b"]}`:    `{"token": ***, "key": ***}`,
		"Bearer abc123 expired":                  "Bearer *** expired",
		"{'password': 'a b', 'n': 1}":            "{'password': '***', 'n': 1}",
		`login(password: "a b")`:                 `login(password: "***")`,
		`password: hunter2, {"secret": 1234567}`: `password: ***, {"secret": ***}`,
		"+set rcon_password hunter +map dm1":     "+set rcon_password *** +map dm1",
	} {
		if got := MaskNamed(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"token: expired", "key: 5", "http://token-service:8080/v1", "token: {saved.t1}", "the bearer left"} {
		if got := MaskNamed(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestASecretWithinAValueIsKnownByItself(t *testing.T) {
	var s Set
	s.Add("postgres://ann:first@host/db", `{"password": "second"}`, "/play?ticket=third&map=dm1")
	if got := s.Mask("first second third dm1"); got != "*** *** *** dm1" {
		t.Errorf("got %s", got)
	}
}

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq("password GAME_PASSWORD password2 passphrase pwd credentials passwordHash authtoken X-API-Key APIKey apikey key_id Set-Cookie Proxy-Authorization") {
		if !IsName(name) {
			t.Errorf("%s is not taken for a secret's name", name)
		}
	}
	for name := range strings.FieldsSeq("monkey keyboard hotkey keys secretary tokenizer user") {
		if IsName(name) {
			t.Errorf("%s is taken for a secret's name", name)
		}
	}
}

// encoders spell a text as programs do when they print it.
var encoders = []func(string) string{
	url.QueryEscape, url.PathEscape, html.EscapeString, strconv.Quote, strconv.QuoteToASCII,
	func(text string) string {
		quoted, _ := json.Marshal(text)
		return strings.ReplaceAll(string(quoted), "/", `\/`)
	},
	func(text string) (spelt string) {
		for _, unit := range utf16.Encode([]rune(text)) {
			spelt += fmt.Sprintf(`\u%04X`, unit)
		}
		return spelt
	},
}

func TestNoSpellingGivesAValueAway(t *testing.T) {
	awkward := rapid.StringOfN(rapid.RuneFrom([]rune(" +/\"'<&=:üя😀")), 0, 3, -1)
	rapid.Check(t, func(t *rapid.T) {
		value := "QQ" + awkward.Draw(t, "a") + "WWWW" + awkward.Draw(t, "b") + "ZZ"
		var s Set
		s.Add(value)
		text := value
		for _, encode := range rapid.SliceOfN(rapid.SampledFrom(encoders), 0, 2).Draw(t, "encoders") {
			text = encode(text)
		}
		if got := s.Mask("(" + text + ")"); strings.ContainsAny(got, "QWZ") || strings.Contains(got, "005") || !strings.HasSuffix(got, ")") {
			t.Errorf("%s became %s", text, got)
		}
		basic := base64.StdEncoding.EncodeToString([]byte(awkward.Draw(t, "user") + ":" + value))
		if got := s.Mask(basic); !strings.Contains(got, Masked) {
			t.Errorf("%s became %s", basic, got)
		}
	})
}

func TestRedactReachesEverySentenceAndSparesNamesAndFigures(t *testing.T) {
	var s Set
	s.Add("arena", "100", "4711")
	type span struct{ Text string }
	document := struct {
		Driver string
		Blame  []*span
		Notes  map[string]span
	}{"arena", []*span{{"100 bots said arena"}}, map[string]span{"a": {"PIN 4711\ntoken=unknown"}}}
	s.Redact(&document)
	if got := fmt.Sprint(document.Driver, *document.Blame[0], document.Notes); got != "arena{100 bots said ***} map[a:{PIN ***\ntoken=***}]" {
		t.Errorf("got %s", got)
	}
}
