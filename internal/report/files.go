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

// Files lists the files that a run's result is saved as.
func Files(r *result.Result) []File {
	of := func(name string, write func(io.Writer, *result.Result) error) File {
		return File{name, func(w io.Writer) error { return write(w, r) }}
	}
	return []File{
		JSON(result.FileName, r),
		of("report.html", writePage),
		of("summary.md", writeMarkdown),
		of("junit.xml", writeJUnit),
		of("timeline.csv", writeTimeline),
		of("histograms.hlog", writeHistogramLog),
	}
}

// Names lists the names of Files.
func Names() []string {
	var names []string
	for _, file := range Files(nil) {
		names = append(names, file.Name)
	}
	return names
}

// JSON returns a file that holds document.
func JSON(name string, document any) File {
	return File{name, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(document)
	}}
}
