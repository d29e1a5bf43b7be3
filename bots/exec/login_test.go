package exec

import (
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

var loggedIn = driver.BotConfig{Data: map[string]string{"User Name": `a "b" {bot}`}, Saved: map[string]string{"token": "$LOADBOT_BOT; x"}}

func TestARowsValueIsOneArgument(t *testing.T) {
	p := &program{path: "client", arguments: []string{"--name={data.user_name}", "{saved.token}"}}
	given := values{botNumber: "7"}
	given.setLogin(&loggedIn, p)
	cmd := p.command(given)
	if !slices.Equal(cmd.Args[1:], []string{`--name=a "b" {bot}`, "$LOADBOT_BOT; x"}) || !slices.Contains(cmd.Env, `LOADBOT_DATA_USER_NAME=a "b" {bot}`) {
		t.Errorf("got %q with %q", cmd.Args, cmd.Env)
	}
	if got, want := loginJSON(&loggedIn), `, "data": {"User Name":"a \"b\" {bot}"}, "saved": {"token":"$LOADBOT_BOT; x"}`; got != want {
		t.Errorf("a start line gets %s", got)
	}
}

func TestAPlaceholderThatNothingFillsIsRefused(t *testing.T) {
	shape := participant.Shape{Columns: map[string][]string{"": {"user"}}, Saved: []string{"token"}}
	for _, c := range []struct {
		argument string
		bots     int
		want     string
	}{
		{"{data.name}", 1, "names that column"}, {"{saved.tokn}", 1, `did you mean "token"?`}, {"{data.user}", 2, `"start" line`},
	} {
		gr := group{client: &program{arguments: []string{c.argument}}, options: options{BotsPerProcess: c.bots}}
		if err := gr.checkLogins(shape); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.argument, err, c.want)
		}
	}
}
