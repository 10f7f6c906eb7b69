package diff

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// exactLines is how many lines lcs always compares in full. With more edits than that, it gives
// up and replaces the whole middle of its input, so longer input is first cut at its anchors.
const exactLines = 100

// pair is a line of the old text and the same line of the new.
type pair struct{ a, b int }

// lineEdits returns the edits that turn a into b, in order.
func lineEdits(a, b []string) []lcs.Diff {
	from, to := trim(a, b, pair{}, pair{len(a), len(b)})
	var cuts []pair
	if to.a > from.a && to.b > from.b && to.a-from.a+to.b-from.b > exactLines {
		cuts = anchors(a, b, from, to)
	}
	var edits []lcs.Diff
	for _, cut := range append(cuts, to) {
		start, end := trim(a, b, from, cut)
		from = pair{cut.a + 1, cut.b + 1}
		switch {
		case start == end:
		case start.a == end.a || start.b == end.b:
			edits = append(edits, lcs.Diff{Start: start.a, End: end.a, ReplStart: start.b, ReplEnd: end.b})
		default:
			for _, e := range lcs.DiffLines(a[start.a:end.a], b[start.b:end.b]) {
				edits = append(edits, lcs.Diff{
					Start: start.a + e.Start, End: start.a + e.End,
					ReplStart: start.b + e.ReplStart, ReplEnd: start.b + e.ReplEnd,
				})
			}
		}
	}
	return edits
}

// trim narrows a range to where the texts differ.
func trim(a, b []string, from, to pair) (start, end pair) {
	for from.a < to.a && from.b < to.b && a[from.a] == b[from.b] {
		from = pair{from.a + 1, from.b + 1}
	}
	for from.a < to.a && from.b < to.b && a[to.a-1] == b[to.b-1] {
		to = pair{to.a - 1, to.b - 1}
	}
	return from, to
}

// anchors returns the longest series of lines that each text has once, and both in the same order.
func anchors(a, b []string, from, to pair) []pair {
	const unseen, repeated = -1, -2
	places := make(map[string]pair, to.a-from.a)
	for i := from.a; i < to.a; i++ {
		if _, again := places[a[i]]; again {
			places[a[i]] = pair{i, repeated}
		} else {
			places[a[i]] = pair{i, unseen}
		}
	}
	for j := from.b; j < to.b; j++ {
		if p, ok := places[b[j]]; ok && p.b == unseen {
			places[b[j]] = pair{p.a, j}
		} else if ok {
			places[b[j]] = pair{p.a, repeated}
		}
	}

	var unique []pair
	var previous, ends []int // ends[n] is the last of the best series of n+1 lines
	for i := from.a; i < to.a; i++ {
		p := places[a[i]]
		if p.b < 0 {
			continue
		}
		n := sort.Search(len(ends), func(n int) bool { return unique[ends[n]].b > p.b })
		if n == len(ends) {
			ends = append(ends, 0)
		}
		ends[n] = len(unique)
		unique, previous = append(unique, p), append(previous, ends[max(n-1, 0)])
	}
	series := make([]pair, 0, len(ends)+1)
	for k := 0; len(series) < len(ends); k = previous[k] {
		if len(series) == 0 {
			k = ends[len(ends)-1]
		}
		series = append(series, unique[k])
	}
	slices.Reverse(series)
	return series
}
