package setup

import (
	"fmt"
	"strings"
	"testing"
)

var savedTables = map[string]string{
	"plain":            "user,password\nann,\" a,\"\"b\"\nbob,007\n",
	"semicolons":       "user;password\nann;\" a,\"\"b\"\nbob;007",
	"tabs":             "user\tpassword\nann\t\" a,\"\"b\"\nbob\t007",
	"separator line":   "sep=;\nuser;password\nann;\" a,\"\"b\"\nbob;007",
	"empty cells":      "\n,,\nuser,password,\nann,\" a,\"\"b\",\n,,\nbob,007,\n,,\n",
	"spaces":           "user , password\nann , \" a,\"\"b\"\n bob, 007 \n",
	"two files joined": "user,password\nann,\" a,\"\"b\"\nuser,password\nbob,007\n",
}

func TestATableIsReadHoweverItWasSaved(t *testing.T) {
	for name, text := range savedTables {
		got, err := parseTable([]byte(text), 9)
		if want := `["user" "password"] [["ann" " a,\"b"] ["bob" "007"]]`; err != nil || fmt.Sprintf("%q %q", got.columns, got.rows) != want {
			t.Errorf("%s: got %#v, %v", name, got, err)
		}
	}
}

func TestAFaultInATableNamesItsLineAndNoCell(t *testing.T) {
	for text, want := range map[string]string{
		"user,password\nann,hunter2,x":       "2: the row has 3 cells",
		"user,password\n\nhunter2":           "3: the row has 1 cell,",
		"Accounts\nuser,password\na,hunter2": "2: the row has 2 cells, and the first line names 1 column",
		"user,password\nann,hunter2\"\n":     "2: a quote is out of place",
		"hunter2,hunter2\n":                  "1: columns 1 and 2 have the same name",
	} {
		if _, err := parseTable([]byte(text), 9); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzTable(f *testing.F) {
	for _, text := range savedTables {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := parseTable([]byte(strings.ReplaceAll(text, "\r", "\n")), 9)
		for _, row := range got.rows {
			if len(row) != len(got.columns) {
				t.Errorf("got %#v", got)
			}
		}
	})
}
