package diff

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const contextLines = 3

// hunk is a run of edits that share their context, and the old lines that it covers.
type hunk struct {
	start, end int
	edits      []lcs.Diff
}

func writeHunks(out *bytes.Buffer, before, after []byte) Stat {
	a, b := splitLines(before), splitLines(after)
	edits := lineEdits(a, b)
	hunks := group(edits, len(a), contextLines)
	// Where .gitattributes calls a file text, git apply strips every CR from it unless the patch shows one.
	showsCR := func(h hunk) bool { return slices.ContainsFunc(a[h.start:h.end], endsInCRLF) }
	if !slices.ContainsFunc(hunks, showsCR) && slices.ContainsFunc(a, endsInCRLF) {
		hunks = group(edits, len(a), len(a))
	}

	// Room for a file that is all new or all gone, which saves doubling the buffer again and again.
	if len(a) == 0 || len(b) == 0 {
		out.Grow(len(before) + len(after) + len(a) + len(b) + bytes.MinRead)
	}
	var stat Stat
	for _, h := range hunks {
		first, last := h.edits[0], h.edits[len(h.edits)-1]
		newStart, newEnd := first.ReplStart-(first.Start-h.start), last.ReplEnd+(h.end-last.End)
		fmt.Fprintf(out, "@@ -%s +%s @@\n", lineRange(h.start, h.end), lineRange(newStart, newEnd))
		at := h.start
		for _, e := range h.edits {
			writeLines(out, ' ', a[at:e.Start])
			writeLines(out, '-', a[e.Start:e.End])
			writeLines(out, '+', b[e.ReplStart:e.ReplEnd])
			stat.Deletions += e.End - e.Start
			stat.Insertions += e.ReplEnd - e.ReplStart
			at = e.End
		}
		writeLines(out, ' ', a[at:h.end])
	}
	return stat
}

func splitLines(data []byte) []string {
	lines := make([]string, 0, bytes.Count(data, []byte("\n"))+1)
	return slices.AppendSeq(lines, strings.Lines(string(data)))
}

func endsInCRLF(line string) bool { return strings.HasSuffix(line, "\r\n") }

func group(edits []lcs.Diff, lines, context int) []hunk {
	var hunks []hunk
	for _, e := range edits {
		start := max(e.Start-context, 0)
		if len(hunks) == 0 || hunks[len(hunks)-1].end < start {
			hunks = append(hunks, hunk{start: start})
		}
		h := &hunks[len(hunks)-1]
		h.end, h.edits = min(e.End+context, lines), append(h.edits, e)
	}
	return hunks
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return strconv.Itoa(start) + ",0"
	case 1:
		return strconv.Itoa(end)
	}
	return strconv.Itoa(start+1) + "," + strconv.Itoa(end-start)
}

func writeLines(out *bytes.Buffer, sign byte, lines []string) {
	for _, line := range lines {
		out.WriteByte(sign)
		out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
