package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// FileName is the name of the result in a folder that --out wrote.
const FileName = "result.json"

// PathOf returns the path of the result in a folder, and any other path as it is.
func PathOf(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, FileName)
	}
	return path
}

// opening is how loadbot begins a result.
var opening = regexp.MustCompile(`\{\s*"format"\s*:\s*\d+\s*,\s*"(version|gzip)"`)

// Parse reads one or more results from a text, which errors call name. They may
// stand among the lines of a log, and after a prefix such as a pod's name.
func Parse(text []byte, name string) ([]*Result, error) {
	room := int64(unpackedBytesMax)
	// A file that another program has rewritten may have its keys in any order.
	if json.Valid(text) {
		r, err := parseOne(text, &room)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return []*Result{r}, nil
	}
	var results []*Result
	for offset := 0; ; {
		found := opening.FindIndex(text[offset:])
		if found == nil {
			break
		}
		start := offset + found[0]
		decoder := json.NewDecoder(bytes.NewReader(text[start:]))
		var document json.RawMessage
		if err := decoder.Decode(&document); err != nil {
			return nil, syntaxError(err, text, start, name)
		}
		r, err := parseOne(document, &room)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, lineAt(text, start), err)
		}
		results, offset = append(results, r), start+int(decoder.InputOffset())
	}
	if results != nil {
		return results, nil
	}
	const remedy = "`loadbot run --out DIR` or `--json` writes one"
	switch trimmed := bytes.TrimSpace(text); {
	case len(trimmed) == 0:
		return nil, fmt.Errorf("%s is empty, so it holds no result: %s", name, remedy)
	case trimmed[0] == '{':
		if err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage)); err != nil {
			return nil, syntaxError(err, text, 0, name)
		}
	}
	return nil, fmt.Errorf("%s holds no loadbot result: %s", name, remedy)
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

// syntaxError explains the failure to read the JSON that begins at start.
func syntaxError(err error, text []byte, start int, name string) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := lineAt(text, start+max(int(syntax.Offset)-1, 0))
		return fmt.Errorf("%s:%d: the result is truncated or damaged (%w): fetch it again", name, line, err)
	}
	return fmt.Errorf("%s: the result is truncated, as it ends before its closing brace: fetch it again", name)
}

func parseOne(document []byte, room *int64) (*Result, error) {
	document, err := unpack(document, room)
	if err != nil {
		return nil, err
	}
	type present struct{}
	var head struct {
		Format  json.RawMessage
		Verdict string
		Metrics *present
		// These mark the output of other commands.
		Candidates, Changes, Steps json.RawMessage
		Error                      string
		ExitCode                   int `json:"exit_code"`
	}
	var format int
	// A foreign document may have these keys with other types, and then they stay empty.
	_ = json.Unmarshal(document, &head)
	_ = json.Unmarshal(head.Format, &format)
	switch {
	case format > Format:
		return nil, fmt.Errorf("it is of format %d, and this loadbot reads up to format %d: install a newer one", format, Format)
	case format == Format && head.Candidates != nil:
		return nil, errors.New("it is the output of `loadbot tune`, not the result of a run")
	case format == Format && head.Changes != nil:
		return nil, errors.New("it is the output of `loadbot compare`, not the result of a run")
	case format == Format && head.Steps != nil:
		return nil, errors.New("it is the output of `loadbot capacity`, not the result of a run")
	case head.Error != "" && head.ExitCode != 0:
		return nil, fmt.Errorf("it holds no result, since the command that wrote it failed: %s", head.Error)
	case format == 0 && head.Format != nil && head.Metrics != nil && head.Verdict != "":
		return nil, fmt.Errorf("its format is %.20s, where loadbot writes %d: another program has rewritten its numbers, so use the original", head.Format, Format)
	case format != Format || head.Metrics == nil:
		return nil, errors.New(`it is JSON, but not a loadbot result, which has "format": 1 and "metrics"`)
	}
	var r Result
	if err := r.UnmarshalJSON(document); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
		}
		return nil, fmt.Errorf("the result is damaged: %w", err)
	}
	return &r, nil
}
