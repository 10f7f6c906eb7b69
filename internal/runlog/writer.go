package runlog

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"runwire.dev/runwire/event"
)

// stallNotice is how long writes fail before that is worth telling.
const stallNotice = 2 * time.Second

// WriterConfig says who writes which log.
type WriterConfig struct {
	Run    Run
	Thread Thread
	Pod    string
	// Spool is a file for this run alone. The writer removes it when it is no longer needed.
	Spool string
	// Stalled is told why nothing can be stored, and nil when that has passed.
	Stalled func(error)
}

// Writer is a pod's end of a run's log. It numbers events, keeps them on disk, and after any
// break sends again from where the stream stands.
type Writer struct {
	WriterConfig
	log    *Log
	queue  *queue
	spool  *spool
	chunks chunkSpool
	// checked is on the connection whose server is known to have all that was sent.
	checked Moment
	// handedOver is the number of the controller's last event.
	handedOver uint64
	tail       Tail

	ended, done chan struct{}
	err         error // set before ended is closed
}

// Claim takes a log over by writing first to it, or returns [ErrFenced] if anyone else has
// written since the handover. At most one pod wins. The writer works until ctx ends.
func (l *Log) Claim(ctx context.Context, config WriterConfig, from Handover, first event.Event) (*Writer, error) {
	w, err := l.newWriter(config, from.Tail.Number)
	if err != nil {
		return nil, err
	}
	w.tail, w.checked = from.Tail, l.Now()
	history := make([]Entry, len(from.Events))
	for i, data := range from.Events {
		history[i].Data = data
	}
	connection := l.NextConnection()
	w.Append(first)
	if err = w.spool.add(history); err == nil {
		err = w.flush(ctx)
	}
	if err != nil {
		w.spool.remove()
		return nil, err
	}
	go w.work(ctx, connection)
	return w, nil
}

// Reclaim goes on with the spool of a sidecar that died, and shows each event in it to observe.
func (l *Log) Reclaim(ctx context.Context, config WriterConfig, handedOver uint64, observe func(event.Event)) (*Writer, error) {
	w, err := l.newWriter(config, handedOver)
	if err != nil {
		return nil, err
	}
	if w.spool.count <= handedOver {
		w.spool.remove()
		return nil, ErrFenced // it died before its claim, so the log is still the controller's
	}
	for entry, err := range w.spool.entries() {
		var e event.Event
		if err == nil {
			e, err = entry.Event()
		}
		if err != nil {
			return nil, err
		}
		if observe(e); entry.Last {
			w.queue.close()
		}
	}
	connection := l.NextConnection()
	if err := errors.Join(w.chunks.reopen(), w.resend(ctx)); err != nil {
		return nil, err
	}
	go w.work(ctx, connection)
	return w, nil
}

func (l *Log) newWriter(config WriterConfig, handedOver uint64) (*Writer, error) {
	spool, err := openSpool(config.Spool)
	return &Writer{
		WriterConfig: config, log: l, queue: newQueue(), spool: spool, chunks: chunkSpool{path: config.Spool + ".chunks"}, handedOver: handedOver,
		ended: make(chan struct{}), done: make(chan struct{}),
	}, err
}

// Append adds an event, which then belongs to the writer. It blocks only while megabytes wait
// for the disk. Events after the ending, or after a failure, are dropped.
func (w *Writer) Append(e event.Event) { w.queue.add(e) }

// Blobs returns the store of the run's thread. The writer sends what is put there again after a
// break, before any event, so an ending does not name a checkpoint that NATS has lost.
func (w *Writer) Blobs(known *KnownChunks) *Blobs {
	b := w.log.Blobs(w.Thread, known)
	b.keep = func(ctx context.Context, chunk []byte) error {
		return w.persist(ctx, func() error { return w.chunks.add(chunk) })
	}
	return b
}

// Size is about how many bytes have been appended.
func (w *Writer) Size() int64 { return w.queue.size() }

// Ended is closed when the ending is stored, or the writer has failed.
func (w *Writer) Ended() <-chan struct{} { return w.ended }

// Err says, once Ended is closed, why the writer failed.
func (w *Writer) Err() error { return w.err }

// Done is closed when the server has had time to sync the ending, or the writer has failed.
func (w *Writer) Done() <-chan struct{} { return w.done }

func (w *Writer) work(ctx context.Context, connection <-chan struct{}) {
	defer close(w.done)
	for w.err == nil && !w.tail.Ended {
		select {
		case <-w.queue.ready:
			w.err = w.flush(ctx)
		case <-connection:
			connection = w.log.NextConnection()
			w.err = w.resend(ctx)
		case <-ctx.Done():
			w.err = context.Cause(ctx)
		}
	}
	w.queue.close()
	close(w.ended)
	if w.err == nil {
		w.awaitSync(ctx, connection)
	}
	if ctx.Err() == nil {
		w.spool.remove()
		w.chunks.remove()
	}
}

// awaitSync returns once one server has held the whole log for syncWindow.
func (w *Writer) awaitSync(ctx context.Context, connection <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-connection:
		case <-time.After(syncWindow):
			// A connection can be dead without knowing it, so make it answer.
			if w.log.nc.FlushTimeout(requestTimeout) == nil && !w.log.Now().BrokeSince(w.checked) {
				return
			}
		}
		connection = w.log.NextConnection()
		if w.resend(ctx) != nil {
			return
		}
	}
}

func (w *Writer) flush(ctx context.Context) error {
	entries, err := w.spoolQueue(ctx)
	// A server that lost writes gives their positions out again, so the tail could match by chance.
	if err == nil && (w.log.Now().BrokeSince(w.checked) || w.send(ctx, entries) != nil) {
		return w.resend(ctx)
	}
	return err
}

// spoolQueue numbers the events that wait, and returns once they are on disk.
func (w *Writer) spoolQueue(ctx context.Context) ([]Entry, error) {
	entries, err := w.queue.take(w.spool.count)
	if err == nil && len(entries) > 0 && w.spool.add(entries) != nil {
		err = w.persist(ctx, func() error { return w.spool.add(entries) })
	}
	return entries, err
}

// send leaves out the parts of the first entry that are stored already.
func (w *Writer) send(ctx context.Context, entries []Entry) (err error) {
	frames := splitAll(entries, w.Pod)
	w.tail, err = w.log.publish(ctx, w.Run, w.tail, frames[min(w.tail.Parts, len(frames)):])
	return err
}

// resend makes the stream hold all that the spool does. A write that failed may have been
// stored, and one that was acknowledged may have been lost, so only the stream can say.
func (w *Writer) resend(ctx context.Context) error {
	return w.persist(ctx, func() error {
		// During an outage the agent goes on, and its events go to disk.
		if _, err := w.spoolQueue(ctx); err != nil {
			return backoff.Permanent(err)
		}
		if err := w.resendChunks(ctx); err != nil {
			return err
		}
		// If a stale replica answers, the write that follows is refused, and this is tried again.
		tail, err := tailOf(w.log.lastMessage(ctx, logStream(w.Run.Namespace), w.Run.logSubject()))
		if err != nil {
			return err
		}
		if tail.Writer != w.Pod && (tail.Writer != "" || tail.Ended || tail.Number > w.handedOver) {
			return backoff.Permanent(ErrFenced)
		}
		w.tail = tail
		var batch []Entry
		size := 0
		for entry, err := range w.spool.entries() {
			if err != nil {
				return backoff.Permanent(err)
			}
			if entry.Number <= tail.Number {
				continue
			}
			batch, size = append(batch, entry), size+len(entry.Data)
			if size > maxBatchBytes {
				if err := w.send(ctx, batch); err != nil {
					return err
				}
				batch, size = nil, 0
			}
		}
		return w.send(ctx, batch)
	})
}

func (w *Writer) resendChunks(ctx context.Context) error {
	now := w.log.Now()
	if !w.checked.IsZero() && !now.BrokeSince(w.checked) {
		return nil
	}
	err := w.chunks.each(func(chunk []byte) error { return w.log.storeChunk(ctx, w.Thread, hashOf(chunk), chunk) })
	if err == nil {
		w.checked = now
	}
	return err
}

func (w *Writer) persist(ctx context.Context, try func() error) error {
	start, told := time.Now(), false
	_, err := retry(ctx, func() (struct{}, error) {
		err := try()
		if err != nil && !told && !errors.Is(err, ErrFenced) && time.Since(start) > stallNotice {
			told = true
			w.Stalled(err)
		}
		return struct{}{}, err
	})
	if told {
		w.Stalled(nil)
	}
	return err
}
