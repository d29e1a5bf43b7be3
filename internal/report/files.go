// Package report renders results: for a terminal while a run lasts and after
// it, and as the files of --out.
//
// Everything after the run is made from the result alone, so a saved one
// renders as the live one did. Users' text is escaped where it is written,
// by the code that knows the format.
package report

import (
	"encoding/json"
	"io"

	"github.com/loadbot-project/loadbot/internal/result"
)

// A File is one file of an --out folder.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// Files lists the files that a run's result is saved as. SavedAs is the path
// of the first, as a word for the shell, or empty if that is not known.
func Files(r *result.Result, savedAs string) []File {
	of := func(name string, write func(io.Writer, *result.Result) error) File {
		return File{name, func(w io.Writer) error { return write(w, r) }}
	}
	files := []File{
		{result.FileName, r.WriteIndented},
		{"report.html", func(w io.Writer) error { return RunPage(w, r, savedAs) }},
		of("summary.md", writeMarkdown),
		of("junit.xml", writeJUnit),
		of("timeline.csv", writeTimeline),
		of("histograms.hlog", writeHistogramLog),
	}
	return append(files, profileFiles(r.ServerProfile)...)
}

// Files are named for the command, so that they can share a folder with a run's.
func (d *Document) Files() []File {
	files := []File{jsonFile(d.Command+".json", d.Data), {d.Command + ".csv", d.records.CSV}, Bytes(d.Command+".md", []byte(d.Markdown())), {d.Command + ".html", d.HTML}}
	return append(files, d.attached...)
}

// Names lists the files that a command may save.
func Names(command string) []string {
	switch command {
	case "run", "serve", "report":
		return namesOf(Files(&result.Result{ServerProfile: &result.ServerProfile{CPUFile: []byte{}, HeapFile: []byte{}}}, ""))
	case "explain":
		return namesOf(StoryFiles(nil))
	}
	return namesOf((&Document{Command: command}).Files())
}

func namesOf(files []File) []string { return each(files, func(f File) string { return f.Name }) }

func jsonFile(name string, document any) File {
	return File{name, func(w io.Writer) error { return WriteJSON(w, document) }}
}

// WriteJSON indents a document, and leaves the < of a rule as it is.
func WriteJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// Bytes returns a file that holds data.
func Bytes(name string, data []byte) File {
	return File{name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}
