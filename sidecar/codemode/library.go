package codemode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"runwire.dev/runwire/internal/schema"
	"runwire.dev/runwire/sidecar/codemode/protocol"
)

// With these limits the index, and each snippet, fits in one NATS message.
const (
	maxSnippets     = 200
	maxSummaryBytes = 4 << 10
	maxSnippetBytes = 512 << 10
	storePatience   = 30 * time.Second
	indexKey        = "INDEX" // no snippet's name has capitals
)

var snippetName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// Store keeps values for all runs of a Sandbox.
type Store interface {
	// Get returns nil for a key that has no value.
	Get(ctx context.Context, key string) ([]byte, error)
	// Update calls change again if another run got in between.
	Update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error
}

// summary is what a search goes by.
type summary struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	UsageHints  []string `json:"usageHints"`
}

type snippet struct {
	summary
	Code         string   `json:"code"`
	InputSchema  string   `json:"inputSchema"`
	OutputSchema string   `json:"outputSchema"`
	DependsOn    []string `json:"dependsOn"`
}

// entry is a snippet in the index.
type entry struct {
	summary
	Executions int `json:"executions"`
	Successes  int `json:"successes"`
}

func (e entry) successRate() float64 { return float64(e.Successes) / float64(max(e.Executions, 1)) }

func (e entry) trustLevel() string {
	switch {
	case e.Executions >= 100 && e.successRate() >= 0.95:
		return "trusted"
	case e.Executions >= 10 && e.successRate() >= 0.9:
		return "provisional"
	}
	return "untrusted"
}

// library is a Sandbox's snippets.
type library struct{ store Store }

func (l library) read(ctx context.Context, key string, into any) (found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	data, err := l.store.Get(ctx, key)
	if err != nil || data == nil {
		return false, err
	}
	return true, json.Unmarshal(data, into)
}

func (l library) index(ctx context.Context) (index []entry, err error) {
	_, err = l.read(ctx, indexKey, &index)
	return index, err
}

func (l library) changeIndex(ctx context.Context, change func([]entry) []entry) error {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	return l.store.Update(ctx, indexKey, func(old []byte) ([]byte, error) {
		var index []entry
		if old != nil {
			if err := json.Unmarshal(old, &index); err != nil {
				return nil, err
			}
		}
		if index = change(index); len(index) > maxSnippets {
			return nil, errFull
		}
		return json.Marshal(index)
	})
}

var errFull = fmt.Errorf("a Sandbox keeps at most %d snippets; register this one under the name of one that is not needed", maxSnippets)

func position(index []entry, name string) int {
	return slices.IndexFunc(index, func(e entry) bool { return e.Name == name })
}

func (l library) get(ctx context.Context, name string) (s snippet, err error) {
	found := false
	if snippetName.MatchString(name) {
		found, err = l.read(ctx, name, &s)
	}
	if err == nil && !found {
		err = fmt.Errorf("there is no snippet named %.64q; search_snippets finds those that exist", name)
	}
	return s, err
}

func (l library) codeFor(ctx context.Context, name string, input json.RawMessage) (string, error) {
	s, err := l.get(ctx, name)
	if err != nil {
		return "", err
	}
	inputs, err := schema.Compile([]byte(s.InputSchema))
	if err == nil {
		err = inputs.Validate(input)
	}
	if err != nil {
		return "", fmt.Errorf("the input does not fit the snippet's inputSchema: %w", err)
	}
	return s.Code, nil
}

func (s *snippet) check() error {
	s.InputSchema, s.OutputSchema = cmp.Or(s.InputSchema, "{}"), cmp.Or(s.OutputSchema, "{}")
	s.UsageHints, s.DependsOn = append([]string{}, s.UsageHints...), append([]string{}, s.DependsOn...)
	if _, err := schema.Compile([]byte(s.InputSchema)); err != nil {
		return fmt.Errorf("inputSchema is not a valid JSON Schema: %w", err)
	}
	if _, err := schema.Compile([]byte(s.OutputSchema)); err != nil {
		return fmt.Errorf("outputSchema is not a valid JSON Schema: %w", err)
	}
	short, _ := json.Marshal(s.summary)
	whole, _ := json.Marshal(s)
	switch {
	case !snippetName.MatchString(s.Name) || strings.HasPrefix(s.Name, protocol.ToolPrefix) || strings.HasPrefix(s.Name, protocol.SnippetPrefix):
		return errors.New("a name is up to 64 lower-case letters, digits and underscores, starts with a letter, and has no external_ or snippet_ before it")
	case strings.TrimSpace(s.Code) == "":
		return errors.New("a snippet needs code")
	case len(short) > maxSummaryBytes:
		return fmt.Errorf("description and usageHints may have %d KiB together", maxSummaryBytes>>10)
	case len(whole) > maxSnippetBytes:
		return fmt.Errorf("a snippet may have at most %d KiB", maxSnippetBytes>>10)
	}
	return nil
}

// register takes a checked snippet. It replaces one of the same name, whose record then starts afresh.
func (l library) register(ctx context.Context, s snippet) error {
	index, err := l.index(ctx)
	if err != nil {
		return err
	} else if len(index) >= maxSnippets && position(index, s.Name) < 0 {
		return errFull
	}
	storing, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	if err := l.store.Update(storing, s.Name, func([]byte) ([]byte, error) { return json.Marshal(s) }); err != nil {
		return err
	}
	return l.changeIndex(ctx, func(index []entry) []entry {
		return append(slices.DeleteFunc(index, func(e entry) bool { return e.Name == s.Name }), entry{summary: s.summary})
	})
}

// count adds to the snippets' records.
func (l library) count(ctx context.Context, runs []snippetRun) {
	if len(runs) == 0 {
		return
	}
	err := l.changeIndex(ctx, func(index []entry) []entry {
		for _, run := range runs {
			if i := position(index, run.name); i >= 0 {
				if index[i].Executions++; run.succeeded {
					index[i].Successes++
				}
			}
		}
		return index
	})
	if err != nil {
		slog.Warn("The use of snippets was not counted", "error", err)
	}
}

// search ranks by how many of the query's words a snippet has. An empty query finds all.
func (l library) search(ctx context.Context, query string) ([]entry, error) {
	index, err := l.index(ctx)
	words, scores := strings.Fields(strings.ToLower(query)), map[string]int{}
	for _, e := range index {
		text := strings.ToLower(e.Name + " " + e.Description + " " + strings.Join(e.UsageHints, " "))
		for _, word := range words {
			if strings.Contains(text, word) {
				scores[e.Name]++
			}
		}
	}
	index = slices.DeleteFunc(index, func(e entry) bool { return len(words) > 0 && scores[e.Name] == 0 })
	slices.SortFunc(index, func(a, b entry) int {
		return cmp.Or(scores[b.Name]-scores[a.Name], b.Successes-a.Successes, cmp.Compare(a.Name, b.Name))
	})
	return index, err
}
