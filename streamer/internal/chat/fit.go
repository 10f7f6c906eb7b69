package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/internal/gitdiff"
	"runwire.dev/runwire/streamer/internal/transcript"
)

const (
	// maxEventBytes keeps a frame under the 10 MiB that AG-UI's HttpAgent takes.
	maxEventBytes = 10<<20 - 1<<10
	// safeTextBytes of any text fit in a frame, though JSON can make it six times as long.
	safeTextBytes = 1 << 20
	// tooLargeName is the CUSTOM event that stands in for one that cannot be made to fit.
	tooLargeName = "runwire.too-large"
)

// fit makes frames of an event that is too large for one. A delta loses nothing; other events
// say in their metadata what was cut.
func fit(entry runlog.Entry, patchURL string) ([][]byte, error) {
	e, err := entry.Event()
	if err != nil {
		return nil, err
	}
	if _, delta := event.DeltaOf(e); delta != nil {
		return splitDelta(e, delta)
	}
	metadata := &e.Common().Metadata
	switch e := e.(type) {
	case *event.ToolCallResult:
		e.Content = transcript.Shorten(metadata, e.Content, safeTextBytes)
	case *event.RunError:
		e.Message = transcript.Shorten(metadata, e.Message, safeTextBytes)
	case *event.RunFinished:
		transcript.Annotate(metadata).TruncatedBytes, e.Result = int64(len(e.Result)), nil
	case *event.Custom:
		if changed, ok := e.Value.(event.FileChanged); ok {
			about := transcript.Annotate(metadata)
			about.Patch = patchURL
			changed.Diff = dropLargestFiles(changed.Diff, len(entry.Data)+len(patchURL)+100-maxEventBytes, about)
			e.Value = changed
		}
	}
	data, err := event.Marshal(e)
	if len(data) > maxEventBytes {
		standIn := event.NewCustom(event.RawValue{Name: tooLargeName, JSON: fmt.Appendf(nil, `{"type":%q}`, e.Type())})
		transcript.Annotate(&standIn.Metadata).TruncatedBytes = int64(len(entry.Data))
		data, err = event.Marshal(standIn)
	}
	return [][]byte{data}, err
}

func splitDelta(e event.Event, delta *string) ([][]byte, error) {
	var pieces [][]byte
	for rest := *delta; rest != ""; rest = rest[len(*delta):] {
		*delta = transcript.Prefix(rest, safeTextBytes)
		data, err := event.Marshal(e)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, data)
	}
	return pieces, nil
}

// dropLargestFiles saves at least excess bytes of JSON, and names the files that it leaves out.
func dropLargestFiles(diff string, excess int, about *event.RunwireMetadata) string {
	files := gitdiff.Split(diff)
	dropped, droppedFolders := map[string]bool{}, map[string]bool{}
	drop := func(f gitdiff.File) {
		dropped[f.Path] = true
		about.Omitted = append(about.Omitted, event.OmittedFile{Path: f.Path, Reason: event.OmitTooLarge})
		name, _ := json.Marshal(about.Omitted[len(about.Omitted)-1])
		excess -= encodedLength(f.Text) - len(name) - len(",")
	}
	for _, f := range slices.SortedStableFunc(slices.Values(files), func(a, b gitdiff.File) int { return cmp.Compare(len(b.Text), len(a.Text)) }) {
		if excess <= 0 {
			break
		}
		drop(f)
		for _, folder := range folders(f.Path) {
			droppedFolders[folder] = true
		}
	}
	var kept strings.Builder
	for _, f := range files {
		switch {
		case dropped[f.Path]:
		case f.Op == event.FileCreate && (droppedFolders[f.Path] || slices.ContainsFunc(folders(f.Path), func(p string) bool { return dropped[p] })):
			drop(f) // it takes the place of something whose deletion was dropped
		default:
			kept.WriteString(f.Text)
		}
	}
	about.TruncatedBytes = int64(len(diff) - kept.Len())
	return kept.String()
}

func folders(file string) []string {
	var all []string
	for folder := path.Dir(file); folder != "." && folder != "/"; folder = path.Dir(folder) {
		all = append(all, folder)
	}
	return all
}

// encodedLength is at most the length of text inside a JSON string.
func encodedLength(text string) int {
	length := len(text)
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			length++
		}
	}
	return length
}
