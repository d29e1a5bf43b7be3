// Command reference renews the parts of the manual that are made from the
// code, and the JSON Schema of a profile. Run it at the top of the checkout:
//
//	go run ./internal/dev/reference
//
// A page asks for a part with the line <!-- generated: NAME -->, and the part
// lasts until the line <!-- end -->.
package main

import (
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"regexp"
	"strings"

	"github.com/loadbot-project/loadbot/internal/profiles"
)

func main() {
	stale, err := staleFiles(os.DirFS("."))
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range stale {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
		fmt.Println("renewed", name)
	}
}

// staleFiles returns what each file should hold, for those that hold something else.
func staleFiles(checkout fs.FS) (map[string]string, error) {
	parts, err := makeParts(checkout)
	if err != nil {
		return nil, err
	}
	files, err := fillPages(checkout, parts)
	if err != nil {
		return nil, err
	}
	files["profiles/profile.schema.json"] = string(profiles.Schema())
	maps.DeleteFunc(files, func(name, text string) bool {
		old, err := read(checkout, name)
		return err == nil && old == text
	})
	return files, nil
}

func makeParts(checkout fs.FS) (map[string]string, error) {
	flags, err := flagTables()
	if err != nil {
		return nil, err
	}
	script, err := read(checkout, "internal/cli/starter/loadbot.d.ts")
	if err != nil {
		return nil, err
	}
	parts := map[string]string{"flags": flags, "script interface": "```ts\n" + script + "```\n"}
	maps.Copy(parts, keyTables())
	maps.Copy(parts, behaviourTables())
	maps.Copy(parts, metricTables())
	return parts, nil
}

var region = regexp.MustCompile(`(?ms)^<!-- generated: (.*?) -->$.*?^<!-- end -->$`)

// fillPages returns the reference pages with their parts in place. Each part must be asked for once.
func fillPages(checkout fs.FS, parts map[string]string) (map[string]string, error) {
	names, err := fs.Glob(checkout, "docs/reference/*.md")
	if err != nil {
		return nil, err
	}
	pages, unused := map[string]string{}, maps.Clone(parts)
	for _, name := range names {
		page, err := read(checkout, name)
		if err != nil {
			return nil, err
		}
		for _, match := range region.FindAllStringSubmatch(page, -1) {
			old, part := match[0], match[1]
			if unused[part] == "" {
				return nil, fmt.Errorf("%s asks for the part %q, which does not exist or is on another page", name, part)
			}
			delete(unused, part)
			page = strings.Replace(page, old, "<!-- generated: "+part+" -->\n\n"+parts[part]+"\n<!-- end -->", 1)
		}
		pages[name] = page
	}
	for part := range unused {
		return nil, fmt.Errorf("no page has the line <!-- generated: %s -->", part)
	}
	return pages, nil
}

// read undoes the line ends that Git gives a checkout on Windows.
func read(checkout fs.FS, name string) (string, error) {
	text, err := fs.ReadFile(checkout, name)
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}
