package script

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	esbuild "github.com/evanw/esbuild/pkg/api"

	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

const (
	sourceBytesMax = 32 << 20
	// entryName is the file that imports the script, and hands its default export to the global entryHook.
	entryName, entryHook = "loadbot-entry", "loadbotMain"
	// bundleName stands for the code that is in none of the sources.
	bundleName = "loadbot-bundle"
	// errorsShown is how many of a script's are.
	errorsShown = 5
)

// loaders has the only kinds of file that a script may import.
var loaders = map[string]esbuild.Loader{
	".ts": esbuild.LoaderTS, ".mts": esbuild.LoaderTS, ".cts": esbuild.LoaderTS,
	".js": esbuild.LoaderJS, ".mjs": esbuild.LoaderJS, ".cjs": esbuild.LoaderJS,
	".json": esbuild.LoaderJSON,
}

// compile bundles a script with all that it imports. Positions in the program are those of the sources.
func compile(dir, script string) (*goja.Program, error) {
	file, err := filepath.Abs(config.InDir(dir, script))
	if err == nil {
		_, err = load(file)
	}
	if err != nil {
		return nil, fmt.Errorf("options.script: %w", err)
	}
	folder := filepath.Dir(file)
	built := esbuild.Build(esbuild.BuildOptions{
		Stdin: &esbuild.StdinOptions{
			Contents:   fmt.Sprintf("import main from %s; %s(main);", strconv.Quote("./"+filepath.Base(file)), entryHook),
			ResolveDir: folder, Sourcefile: entryName,
		},
		AbsWorkingDir: folder, Bundle: true, Format: esbuild.FormatIIFE, Platform: esbuild.PlatformBrowser,
		Target: esbuild.ES2020, Supported: map[string]bool{"async-generator": false, "for-await": false, "dynamic-import": false},
		Sourcemap: esbuild.SourceMapInline, SourcesContent: esbuild.SourcesContentExclude,
		Plugins: []esbuild.Plugin{{Name: "sources", Setup: func(build esbuild.PluginBuild) {
			build.OnLoad(esbuild.OnLoadOptions{Filter: ".", Namespace: "file"}, func(args esbuild.OnLoadArgs) (esbuild.OnLoadResult, error) {
				return load(args.Path)
			})
		}}},
	})
	if len(built.Errors) > 0 {
		return nil, fmt.Errorf("options.script: %s", describeErrors(script, built.Errors))
	}
	program, err := goja.Compile(bundleName, string(built.OutputFiles[0].Contents), true)
	if err != nil {
		return nil, fmt.Errorf("options.script: %w", err)
	}
	return program, nil
}

func load(file string) (esbuild.OnLoadResult, error) {
	loader, known := loaders[strings.ToLower(filepath.Ext(file))]
	if !known {
		return esbuild.OnLoadResult{}, fmt.Errorf("%s is not TypeScript, JavaScript or JSON, and a script reads no other file", units.Quote(filepath.Base(file)))
	}
	text, err := textfile.Read(file, sourceBytesMax)
	return esbuild.OnLoadResult{Contents: new(string(text)), Loader: loader}, err
}

func describeErrors(script string, messages []esbuild.Message) string {
	var lines []string
	for _, m := range messages[:min(len(messages), errorsShown)] {
		text := m.Text
		if strings.HasPrefix(text, "Could not resolve") {
			text += ": a script may import its own files and installed packages, but none of Node's modules"
		}
		switch at := m.Location; {
		case at == nil:
		case at.File == entryName && strings.HasPrefix(text, "No matching export"):
			text = script + ` has no default export: begin the bot with "export default function (bot) {"`
		default:
			text = fmt.Sprintf("%s:%d:%d: %s", filepath.Join(filepath.Dir(script), at.File), at.Line, at.Column+1, text)
		}
		lines = append(lines, units.Printable(text))
	}
	return strings.Join(lines, "\n  ")
}
