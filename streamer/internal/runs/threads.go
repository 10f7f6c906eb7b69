package runs

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/store"
)

// Threads returns a page of a Sandbox's threads that have all the given labels.
func (d *Directory) Threads(ctx context.Context, namespace, sandbox string, with labels.Set, paging Paging) (httpapi.ThreadList, error) {
	query := store.ThreadQuery{Namespace: namespace, Sandbox: sandbox, Labels: with, Before: store.Position{Updated: math.MaxInt64}, Limit: paging.Limit + 1}
	if paging.Before != "" {
		if _, err := fmt.Sscanf(paging.Before, "%d-%40s", &query.Before.Updated, &query.Before.Key); err != nil || !isHex(query.Before.Key) {
			return httpapi.ThreadList{}, errBadCursor
		}
	}
	position := func(t httpapi.Thread) store.Position {
		return store.Position{Updated: t.UpdatedAt.UnixNano(), Key: runlog.ThreadOf(namespace, sandbox, t.ID).Key}
	}
	active, unstored, err := d.activeThreads(ctx, namespace, sandbox)
	if err != nil {
		return httpapi.ThreadList{}, err
	}
	threads, err := d.store.Threads(ctx, query)
	if err != nil {
		return httpapi.ThreadList{}, err
	}
	for _, t := range unstored {
		listed := slices.ContainsFunc(threads, func(other httpapi.Thread) bool { return other.ID == t.ID })
		if !listed && newerFirst(query.Before, position(t)) < 0 && with.AsSelector().Matches(labels.Set(t.Labels)) {
			threads = append(threads, t)
		}
	}
	slices.SortFunc(threads, func(a, b httpapi.Thread) int { return newerFirst(position(a), position(b)) })

	list := httpapi.ThreadList{Threads: []httpapi.Thread{}}
	for _, t := range threads[:min(len(threads), paging.Limit)] {
		t.Active = active[t.ID]
		list.Threads = append(list.Threads, t)
	}
	if len(threads) > paging.Limit {
		last := position(threads[paging.Limit-1])
		list.Page = httpapi.Page{Truncated: true, Cursor: fmt.Sprintf("%d-%s", last.Updated, last.Key)}
	}
	return list, nil
}

func newerFirst(a, b store.Position) int {
	return cmp.Or(cmp.Compare(b.Updated, a.Updated), cmp.Compare(b.Key, a.Key))
}

func isHex(text string) bool {
	_, err := hex.DecodeString(text)
	return err == nil
}

// activeThreads returns the ids of the threads with an open run, and those still in their first.
func (d *Directory) activeThreads(ctx context.Context, namespace, sandbox string) (active map[string]bool, unstored []httpapi.Thread, err error) {
	cached := d.unstored(bySandbox, indexKey(namespace, sandbox, ""))
	open, err := d.unended(ctx, cached, func(r *Run) bool { return r.Namespace == namespace && r.Sandbox == sandbox })
	active = map[string]bool{}
	for _, o := range open {
		if active[o.run.ThreadID] {
			continue
		}
		active[o.run.ThreadID] = true
		if stored, err := d.store.HasThread(ctx, o.run.Thread()); err != nil {
			return nil, nil, err
		} else if !stored {
			unstored = append(unstored, httpapi.Thread{
				ID: o.run.ThreadID, Title: store.Title(o.turn.Messages[0].Content), Labels: o.turn.Labels,
				CreatedAt: o.turn.StartedAt, UpdatedAt: o.turn.StartedAt,
			})
		}
	}
	return active, unstored, err
}
