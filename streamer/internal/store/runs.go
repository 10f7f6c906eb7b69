package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"time"

	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/transcript"
)

// State is how much is left of a stored run.
type State string

// The states, in order.
const (
	LogKept   State = "log-kept"
	LogPurged State = "log-purged"
	Deleted   State = "deleted"
)

// Record is a stored run.
type Record struct {
	transcript.Summary
	Namespace string
	State     State
	// Ended orders a thread's runs, in Unix nanoseconds.
	Ended        int64
	MessageCount int
}

// Log identifies the run's log.
func (r *Record) Log() runlog.Run {
	return runlog.Run{Namespace: r.Namespace, Name: r.Name, UID: r.UID}
}

func runIDKey(sandbox, runID string) string {
	sum := sha256.Sum256([]byte(sandbox + "/" + runID))
	return hex.EncodeToString(sum[:20])
}

func (s *Store) records(ctx context.Context, where string, args ...any) ([]*Record, error) {
	return collect(ctx, s, func(rows *sql.Rows) (*Record, error) {
		var r Record
		var name, uid string
		var summary []byte
		if err := rows.Scan(&r.Namespace, &name, &uid, &r.State, &r.Ended, &r.MessageCount, &summary); err != nil {
			return nil, err
		}
		err := json.Unmarshal(summary, &r.Summary)
		r.Name, r.UID = name, uid
		return &r, err
	}, `SELECT namespace, name, uid, state, ended, message_count, summary FROM runs WHERE `+where, args...)
}

// newest returns nil if no run matches.
func (s *Store) newest(ctx context.Context, where string, args ...any) (*Record, error) {
	all, err := s.records(ctx, where+` ORDER BY ended DESC LIMIT 1`, args...)
	if len(all) == 0 {
		return nil, err
	}
	return all[0], err
}

// Get returns a run, even a deleted one, or nil.
func (s *Store) Get(ctx context.Context, run runlog.Run) (*Record, error) {
	r, err := s.newest(ctx, `uid = $1`, run.UID)
	if r == nil || r.Log() != run {
		return nil, err
	}
	return r, nil
}

// Named returns the newest run with the given name, even a deleted one, or nil.
func (s *Store) Named(ctx context.Context, namespace, name string) (*Record, error) {
	return s.newest(ctx, `namespace = $1 AND name = $2`, namespace, name)
}

// WithRunID returns a Sandbox's newest run with the given runId, or nil. An empty threadID means any thread.
func (s *Store) WithRunID(ctx context.Context, namespace, sandbox, threadID, runID string) (*Record, error) {
	where, args := `namespace = $1 AND run_id_key = $2`, parameters{namespace, runIDKey(sandbox, runID)}
	if threadID != "" {
		where += ` AND thread_key = ` + args.add(runlog.ThreadOf(namespace, sandbox, threadID).Key)
	}
	return s.newest(ctx, where, args...)
}

// Runs returns the last runs of a thread that ended before the given time, newest first.
func (s *Store) Runs(ctx context.Context, thread runlog.Thread, before int64, limit int) ([]*Record, error) {
	return s.records(ctx, `namespace = $1 AND thread_key = $2 AND ended < $3 ORDER BY ended DESC LIMIT $4`,
		thread.Namespace, thread.Key, before, limit)
}

// Expired returns the oldest runs that ended before the given time and still have their log.
func (s *Store) Expired(ctx context.Context, before time.Time, limit int) ([]*Record, error) {
	return s.records(ctx, `state = $1 AND ended < $2 ORDER BY ended LIMIT $3`, LogKept, before.UnixNano(), limit)
}

// Messages returns, by UID, the messages of a thread's runs that ended from one time to another.
func (s *Store) Messages(ctx context.Context, thread runlog.Thread, from, to int64) (map[string][]httpapi.Message, error) {
	encoded := map[string][]byte{}
	_, err := collect(ctx, s, func(rows *sql.Rows) (none struct{}, err error) {
		var uid string
		var piece sql.RawBytes
		err = rows.Scan(&uid, &piece)
		encoded[uid] = append(encoded[uid], piece...)
		return none, err
	}, `SELECT uid, data FROM runs JOIN pieces ON run_uid = uid AND kind = $1
		WHERE namespace = $2 AND thread_key = $3 AND ended BETWEEN $4 AND $5 ORDER BY ended, number`,
		kindMessages, thread.Namespace, thread.Key, from, to)
	if err != nil {
		return nil, err
	}
	messages := map[string][]httpapi.Message{}
	for uid, data := range encoded {
		var decoded []httpapi.Message
		if err := json.Unmarshal(data, &decoded); err != nil {
			return nil, err
		}
		messages[uid] = decoded
	}
	return messages, nil
}

// Changes returns the files of the thread's latest patch.
func (s *Store) Changes(ctx context.Context, thread runlog.Thread) ([]httpapi.Change, error) {
	changes := []httpapi.Change{}
	latest, err := s.newest(ctx, `namespace = $1 AND thread_key = $2 AND EXISTS (SELECT 1 FROM pieces WHERE run_uid = uid AND kind = $3)`,
		thread.Namespace, thread.Key, kindFiles)
	if latest == nil {
		return changes, err
	}
	var encoded bytes.Buffer
	if err := s.copyPieces(ctx, &encoded, latest.UID, kindFiles); err != nil {
		return nil, err
	}
	return changes, json.Unmarshal(encoded.Bytes(), &changes)
}

// CopyPatch writes a run's patch. It holds one piece in memory, and no connection while it writes.
func (s *Store) CopyPatch(ctx context.Context, w io.Writer, uid string) error {
	return s.copyPieces(ctx, w, uid, kindPatch)
}

func (s *Store) copyPieces(ctx context.Context, w io.Writer, uid, kind string) error {
	for number := 0; ; number++ {
		var state State
		var piece []byte
		err := s.db.QueryRowContext(ctx, `
			SELECT state, data FROM runs LEFT JOIN pieces ON run_uid = uid AND kind = $1 AND number = $2 WHERE uid = $3`,
			kind, number, uid).Scan(&state, &piece)
		if err != nil {
			return err
		} else if state == Deleted {
			return errors.New("the run's thread has been deleted")
		}
		if _, err := w.Write(piece); err != nil || len(piece) < pieceBytes {
			return err
		}
	}
}
