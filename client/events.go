package client

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"strconv"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
)

const (
	// silenceLimit is several heartbeats. Past it, the connection is taken for dead.
	silenceLimit = time.Minute
	// reconnectPause keeps a connection that is cut at once from spinning.
	reconnectPause = 100 * time.Millisecond
)

// Entry is an event and its place in the run's log.
type Entry struct {
	// Number counts from 1, with no gap.
	Number uint64
	Event  event.Event
	// JSON is the event as it was sent.
	JSON []byte
}

// Events gives the run's events from the first to the ending, and resumes a broken connection
// with no gap or repeat. A run that fails ends with an *[event.RunError] as an event; the error
// is only for a stream that cannot be read, and is the last thing given.
func (r *Run) Events(ctx context.Context) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for entry, err := range r.Entries(ctx, 0) {
			if !yield(entry.Event, err) {
				return
			}
		}
	}
}

// Entries is like [Run.Events], but gives numbers too, and starts after the given one.
func (r *Run) Entries(ctx context.Context, after uint64) iter.Seq2[Entry, error] {
	return httpReader{run: *r, after: after}.entries(ctx)
}

// StoredEntries is like [Run.Entries], but stops at the last event that the log has now.
func (r *Run) StoredEntries(ctx context.Context, after uint64) iter.Seq2[Entry, error] {
	return httpReader{run: *r, after: after, storedOnly: true}.entries(ctx)
}

func (r httpReader) entries(ctx context.Context) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		reader := r
		if err := reader.read(ctx, func(entry runlog.Entry) bool { return give(entry, yield) }); err != nil {
			yield(Entry{}, err)
		}
	}
}

// give reports whether more is wanted.
func give(entry runlog.Entry, yield func(Entry, error) bool) bool {
	e, err := entry.Event()
	return yield(Entry{entry.Number, e, entry.Data}, err) && err == nil && !e.Type().IsEnding()
}

type httpReader struct {
	run   Run
	after uint64
	// storedOnly stops at the last event that is there now.
	storedOnly bool
	// ended is set if the run had ended before r.after.
	ended bool
}

// read returns nil when take wants no more, or the log has nothing after r.after.
func (r *httpReader) read(ctx context.Context, take func(runlog.Entry) bool) error {
	for {
		if done, err := r.connect(ctx, take); done || err != nil {
			return err
		}
		select {
		case <-time.After(reconnectPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *httpReader) connect(ctx context.Context, take func(runlog.Entry) bool) (done bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	response, err := r.run.client.persist(ctx, r.run.call("/events", "after", strconv.FormatUint(r.after, 10), "follow", strconv.FormatBool(!r.storedOnly)))
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	// The name may pass to another run before the next connection.
	if r.run.UID = response.Header.Get(httpapi.HeaderUID); r.run.UID == "" {
		return false, errNoRun
	}
	watchdog := time.AfterFunc(silenceLimit, cancel)
	defer watchdog.Stop()
	for entry, err := range readFrames(watchedReader{response.Body, watchdog}) {
		if err != nil {
			return false, nil
		}
		if r.after = entry.Number; !take(entry) {
			return true, nil
		}
	}
	r.ended = response.StatusCode == http.StatusNoContent
	return r.ended || r.storedOnly, nil
}

// watchedReader runs its watchdog only while it waits for the server, not for a slow caller.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watchdog.Reset(silenceLimit)
	defer r.watchdog.Stop()
	return r.Reader.Read(p)
}

// readFrames gives the whole frames of an SSE stream, and an error if it breaks.
func readFrames(body io.Reader) iter.Seq2[runlog.Entry, error] {
	return func(yield func(runlog.Entry, error) bool) {
		var number uint64
		for lines := bufio.NewReaderSize(body, 32<<10); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(runlog.Entry{}, err)
				}
				return
			}
			line = line[:len(line)-1]
			if id, ok := bytes.CutPrefix(line, []byte("id: ")); ok {
				number, _ = strconv.ParseUint(string(id), 10, 64)
			} else if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok && !yield(runlog.Entry{Number: number, Data: data}, nil) {
				return
			}
		}
	}
}
