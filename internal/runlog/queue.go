package runlog

import (
	"log/slog"
	"sync"

	"runwire.dev/runwire/event"
)

const (
	// maxQueueBytes is how much may wait for the publisher before the agent has to.
	maxQueueBytes = 8 << 20
	// maxMergedBytes ends the merging of deltas, well short of one message.
	maxMergedBytes = 64 << 10
	// deltaOverhead stands for the JSON around a delta that is not encoded yet.
	deltaOverhead = 128
)

// queue holds the events that have no number yet. Deltas merge only here, and so only while
// the publisher is busy: nothing ever waits for a merge.
type queue struct {
	ready chan struct{} // has a value while there are items

	mu     sync.Mutex
	room   *sync.Cond
	items  []queued
	bytes  int
	total  int64
	closed bool
}

// queued is an encoded event, or a delta that can still grow.
type queued struct {
	entry Entry
	delta event.Event
	text  []byte
}

func newQueue() *queue {
	q := &queue{ready: make(chan struct{}, 1)}
	q.room = sync.NewCond(&q.mu)
	return q
}

func (q *queue) add(e event.Event) {
	id, text := event.DeltaOf(e)
	var item queued
	if text == nil {
		var err error
		if item.entry, err = encode(e, 0); err != nil {
			slog.Error("An event cannot be encoded", "error", err)
			return
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.bytes > maxQueueBytes && !q.closed {
		q.room.Wait()
	}
	if q.closed {
		return
	}
	size := len(item.entry.Data)
	switch last := len(q.items) - 1; {
	case text == nil:
		q.items, q.closed = append(q.items, item), item.entry.Last
	case last >= 0 && q.items[last].takes(e, id):
		q.items[last].text, size = append(q.items[last].text, *text...), len(*text)
	default:
		stamp(e)
		q.items, size = append(q.items, queued{delta: e, text: []byte(*text)}), len(*text)+deltaOverhead
	}
	q.bytes += size
	q.total += int64(size)
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

func (item *queued) takes(e event.Event, id string) bool {
	if item.delta == nil || item.delta.Type() != e.Type() || len(item.text) >= maxMergedBytes {
		return false
	}
	itemID, _ := event.DeltaOf(item.delta)
	return itemID == id && item.delta.Common().Metadata == nil && e.Common().Metadata == nil
}

// take empties the queue, and numbers its events from after+1.
func (q *queue) take(after uint64) ([]Entry, error) {
	q.mu.Lock()
	items := q.items
	q.items, q.bytes = nil, 0
	q.room.Broadcast()
	q.mu.Unlock()
	entries := make([]Entry, len(items))
	for i, item := range items {
		if item.delta != nil {
			_, text := event.DeltaOf(item.delta)
			*text = string(item.text)
			var err error
			if item.entry, err = encode(item.delta, 0); err != nil {
				return nil, err
			}
		}
		item.entry.Number = after + uint64(i) + 1
		entries[i] = item.entry
	}
	return entries, nil
}

func (q *queue) size() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.total
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.room.Broadcast()
}
