package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/loadbot-project/loadbot/internal/result"
)

const (
	// longestProfile is plenty of samples, and spares the server in a soak.
	longestProfile = 30 * time.Second
	// heapTime is left for the heap profile, so that the bots are still there for it.
	heapTime = time.Second
	// topFunctions is how many a result keeps.
	topFunctions = 10
)

// A Profiler takes profiles from a Go server's net/http/pprof.
type Profiler struct{ url string }

// NewProfiler sees that url gives profiles, trying as NewScraper does.
func NewProfiler(ctx context.Context, url string, timeToOpen time.Duration) (*Profiler, error) {
	p := &Profiler{strings.TrimSuffix(url, "/")}
	return p, retry(ctx, timeToOpen, func() error {
		_, _, err := p.fetch(ctx, "heap", 0, "inuse_space")
		return err
	})
}

// Take profiles the CPU over the end of a span of the run, in whole seconds,
// and then the heap. After an error it still returns what it got, if anything.
func (p *Profiler) Take(ctx context.Context, now func() time.Duration, from, until time.Duration, ended <-chan struct{}) (*result.ServerProfile, error) {
	until -= heapTime
	length := min(max(until-from, time.Second), longestProfile).Truncate(time.Second)
	select {
	case <-time.After(until - length - now()):
	case <-ended:
		return nil, errors.New("the run ended before it was due")
	}
	taken := &result.ServerProfile{From: result.Seconds(now().Round(100 * time.Millisecond))}
	taken.Until = taken.From + result.Seconds(length)
	var err error
	if taken.CPUFile, taken.CPU, err = p.fetch(ctx, fmt.Sprint("profile?seconds=", length.Seconds()), length, "cpu"); err != nil {
		return nil, err
	}
	// Without a collection, the heap would be shown as it was at the last one.
	taken.HeapFile, taken.Heap, err = p.fetch(ctx, "heap?gc=1", 0, "inuse_space")
	return taken, err
}

func (p *Profiler) fetch(ctx context.Context, path string, takes time.Duration, sampleType string) ([]byte, []result.Function, error) {
	file, err := get(ctx, p.url+"/"+path, takes+replyTimeout)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := profile.ParseData(file)
	index := 0
	if err == nil {
		index, err = parsed.SampleIndexByName(sampleType)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s/%s is not a Go profile: give the URL that ends in /debug/pprof", p.url, path)
	}
	return file, top(parsed, index), nil
}

// top lists the functions that took most. What the standard library takes goes
// to the function that called it, since that is the one which the user can change.
func top(p *profile.Profile, index int) []result.Function {
	var total int64
	flat, cumulative := map[string]int64{}, map[string]int64{}
	for _, sample := range p.Sample {
		value, stack := sample.Value[index], stackOf(sample)
		if value <= 0 || len(stack) == 0 {
			continue
		}
		total += value
		flat[culprit(stack)] += value
		slices.Sort(stack)
		for _, name := range slices.Compact(stack) {
			cumulative[name] += value
		}
	}
	names := slices.SortedFunc(maps.Keys(flat), func(a, b string) int { return cmp.Or(cmp.Compare(flat[b], flat[a]), cmp.Compare(a, b)) })
	functions := []result.Function{}
	for _, name := range names[:min(len(names), topFunctions)] {
		functions = append(functions, result.Function{
			Name: name, Flat: flat[name], Share: float64(flat[name]) / float64(total), CumulativeShare: float64(cumulative[name]) / float64(total),
		})
	}
	return functions
}

// stackOf names a sample's functions, from the innermost out.
func stackOf(sample *profile.Sample) (stack []string) {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			stack = append(stack, line.Function.Name)
		}
	}
	return stack
}

// culprit is the innermost function outside the standard library. Work with no
// such caller, as the collector's, goes by the function that its goroutine began in.
func culprit(stack []string) string {
	for _, name := range stack {
		if !standardLibrary.MatchString(name) {
			return name
		}
	}
	return stack[len(stack)-1]
}

// standardLibrary lists its folders, since a game's module may have no dot in its
// name either. The runtime's assembly has no package at all.
var standardLibrary = regexp.MustCompile(`^((archive|compress|container|crypto|database|debug|encoding|go|hash|html|image|index|` +
	`internal|io|log|math|mime|net|os|path|regexp|runtime|sync|testing|text|time|unicode|vendor)/[^.]|` +
	`(bufio|bytes|cmp|context|crypto|embed|errors|expvar|flag|fmt|hash|html|image|io|iter|log|maps|math|mime|net|os|path|reflect|` +
	`regexp|runtime|slices|sort|strconv|strings|sync|syscall|time|unicode|unique|weak)\.[^/[]+(\[|$)|[^.]+$|type:)`)
