package setup

import (
	"fmt"
	"strings"
	"testing"
	"time"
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
		got, err := parseTable([]byte(text), nil, 9)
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
		"user,pin,note\n,,-\nann,1,hunter2":  "3: the row before this one has only one cell filled",
		"hunter2,hunter2\n":                  "1: columns 1 and 2 have the same name",
	} {
		if _, err := parseTable([]byte(text), nil, 9); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestARowIsNotTakenForTheHeader(t *testing.T) {
	for text, isHeader := range map[string]bool{
		"player0,pwzero\nplayer1,pwone":               false,
		"ann@example.com,apple\nbob@example.com,pear": false,
		"ann,hunter2\nbob,qwerty99":                   false,
		"ann,password\nbob,password":                  false,
		"10001\n10002":                                false,
		"colour,weapon\nred,ak47":                     true,
		"User Name,slot1\nann,ak47":                   true,
		"c0,c1\nx,x":                                  true,
	} {
		_, err := parseTable([]byte(text), nil, 9)
		if isHeader != (err == nil) || !isHeader && !strings.Contains(err.Error(), "columns: [") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestNamedColumnsNeedNoHeader(t *testing.T) {
	const rows = `[["ann" "a;b"] ["bob" "7"]]`
	for text, want := range map[string]string{
		"ann,a;b\nbob,7":                rows,
		"ann\ta;b\nbob\t7":              rows,
		"User,Password\nann,a;b\nbob,7": rows,
		"login,pwd\nann,a":              "1: this line looks like a header",
		"Accounts,\nann,a":              "2: the row before this one has only one",
		"ann,a,b":                       "1: the row has 3 cells, and data.columns names 2",
	} {
		table, err := parseTable([]byte(text), []string{"user", "password"}, 9)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%q", table.rows)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

// shapes make a file of about so many bytes that grows in one direction.
var shapes = map[string]func(size int) string{
	"long":  func(size int) string { return "user,password\n" + strings.Repeat("ann,pw1\n", size/8) },
	"blank": func(size int) string { return "user\nann\n" + strings.Repeat("\n", size) },
	"wide": func(size int) string {
		var header strings.Builder
		for column := range size / 10 {
			fmt.Fprintf(&header, "c%06d,", column)
		}
		return header.String() + "\n" + strings.Repeat("x,", size/10)
	},
}

// BenchmarkTableGrowth reports what a file ten times as large costs, as a ratio.
func BenchmarkTableGrowth(b *testing.B) {
	for shape, build := range shapes {
		b.Run(shape, func(b *testing.B) {
			texts := [][]byte{[]byte(build(1 << 18)), []byte(build(10 << 18))}
			var took [2]time.Duration
			for b.Loop() {
				for i, text := range texts {
					began := time.Now()
					if _, err := parseTable(text, nil, 9); err != nil {
						b.Fatal(err)
					}
					took[i] += time.Since(began)
				}
			}
			b.ReportMetric(float64(took[1])/float64(took[0]), "×")
		})
	}
}

func FuzzTable(f *testing.F) {
	for _, text := range savedTables {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseTable([]byte(strings.ReplaceAll(text, "\r", "\n")), nil, 9)
		if err != nil {
			return
		}
		for _, row := range got.rows {
			if len(row) != len(got.columns) {
				t.Errorf("got %#v", got)
			}
		}
	})
}
