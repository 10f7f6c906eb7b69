package runs

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strconv"

	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/store"
	"runwire.dev/runwire/streamer/internal/transcript"
)

// Paging asks for the latest page, or for the one before a cursor.
type Paging struct {
	Before string
	Limit  int
}

var errBadCursor = httpapi.Problemf(http.StatusBadRequest, "before must be the page.cursor of an earlier answer.")

// history is one page of a thread.
type history struct {
	stored []*store.Record // the oldest first
	open   []openRun       // only on the latest page
	page   httpapi.Page
}

// history takes whole runs until their weights reach the limit.
func (d *Directory) history(ctx context.Context, thread Thread, paging Paging, weight func(*store.Record) int) (h history, err error) {
	before := int64(math.MaxInt64)
	if paging.Before == "" {
		h.open, err = d.open(ctx, thread)
	} else if before, err = strconv.ParseInt(paging.Before, 10, 64); err != nil {
		err = errBadCursor
	}
	if err != nil {
		return h, err
	}
	records, err := d.store.Runs(ctx, thread.key(), before, paging.Limit+1)
	total := 0
	for _, record := range records {
		if total >= paging.Limit {
			h.page = httpapi.Page{Truncated: true, Cursor: strconv.FormatInt(h.stored[len(h.stored)-1].Ended, 10)}
			break
		}
		h.stored, total = append(h.stored, record), total+weight(record)
		// It may have ended since it was seen open.
		h.open = slices.DeleteFunc(h.open, func(o openRun) bool { return o.run.UID == record.UID })
	}
	slices.Reverse(h.stored)
	return h, err
}

// Runs returns a page of a thread's runs.
func (d *Directory) Runs(ctx context.Context, thread Thread, paging Paging) (httpapi.RunList, error) {
	h, err := d.history(ctx, thread, paging, once)
	list := httpapi.RunList{Runs: []httpapi.Run{}, Page: h.page}
	for _, record := range h.stored {
		list.Runs = append(list.Runs, record.Run)
	}
	for _, o := range h.open {
		list.Runs = append(list.Runs, o.turn.Run)
	}
	return list, err
}

// HasCheckpoint reports whether a run of the thread has left one, even if it ended an instant ago.
func (d *Directory) HasCheckpoint(ctx context.Context, thread Thread) (bool, error) {
	for paging := (Paging{Limit: 10}); ; {
		h, err := d.history(ctx, thread, paging, once)
		found := slices.ContainsFunc(h.stored, func(r *store.Record) bool { return r.Checkpoint != "" })
		if paging.Before = h.page.Cursor; found || err != nil || !h.page.Truncated {
			return found, err
		}
	}
}

func once(*store.Record) int { return 1 }

func (d *Directory) storedMessages(ctx context.Context, thread Thread, paging Paging) (history, []httpapi.Message, error) {
	messages := []httpapi.Message{}
	h, err := d.history(ctx, thread, paging, func(r *store.Record) int { return r.MessageCount })
	if err != nil || len(h.stored) == 0 {
		return h, messages, err
	}
	byRun, err := d.store.Messages(ctx, thread.key(), h.stored[0].Ended, h.stored[len(h.stored)-1].Ended)
	for _, record := range h.stored {
		messages = append(messages, byRun[record.UID]...)
	}
	return h, messages, err
}

// Transcript returns a page of a thread's messages. The latest has what open runs have said so far.
func (d *Directory) Transcript(ctx context.Context, thread Thread, paging Paging) (httpapi.Transcript, error) {
	h, messages, err := d.storedMessages(ctx, thread, paging)
	if err != nil {
		return httpapi.Transcript{}, err
	}
	changes, err := d.store.Changes(ctx, thread.key())
	if err != nil {
		return httpapi.Transcript{}, err
	}
	for _, o := range h.open {
		turn, err := d.Turn(ctx, o.run.Run)
		if errors.Is(err, transcript.ErrEmpty) || errors.Is(err, runlog.ErrNoStream) {
			turn = o.turn
		} else if err != nil {
			return httpapi.Transcript{}, err
		}
		if messages = append(messages, turn.Messages...); turn.HasPatch {
			changes = turn.Files
		}
	}
	return httpapi.Transcript{Messages: distinct(messages), Changes: changes, Page: h.page}, nil
}

// Settled is a page of a thread as a chat client restores it.
type Settled struct {
	// Messages stop at the prompt of the active run.
	Messages []httpapi.Message
	// Active is the run to join, or nil.
	Active *Run
	Page   httpapi.Page
}

// Settled returns a page of what will not change in a thread.
func (d *Directory) Settled(ctx context.Context, thread Thread, paging Paging) (Settled, error) {
	h, messages, err := d.storedMessages(ctx, thread, paging)
	var active *Run
	if len(h.open) > 0 {
		messages, active = append(messages, h.open[0].turn.Messages...), h.open[0].run
	}
	return Settled{distinct(messages), active, h.page}, err
}

// distinct renames a repeated id, such as that of a prompt that was sent again for another answer.
func distinct(messages []httpapi.Message) []httpapi.Message {
	seen := make(map[string]int, len(messages))
	for i, m := range slices.Backward(messages) {
		if seen[m.ID]++; seen[m.ID] > 1 {
			messages[i].ID += "~" + strconv.Itoa(seen[m.ID])
		}
	}
	return messages
}
