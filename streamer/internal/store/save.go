package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/internal/transcript"
)

const (
	pieceBytes = 1 << 20
	titleBytes = 120
)

// The kinds of piece.
const (
	kindMessages = "messages"
	kindFiles    = "files"
	kindPatch    = "patch"
)

// Save stores a run that ended at the given time, all or nothing. Saving it again changes nothing,
// not even after its thread was deleted.
func (s *Store) Save(ctx context.Context, namespace string, turn *transcript.Turn, ended time.Time) error {
	summary, err := json.Marshal(turn.Summary)
	if err != nil {
		return err
	}
	messages, err := json.Marshal(turn.Messages)
	if err != nil {
		return err
	}
	contents := map[string]string{kindMessages: string(messages), kindPatch: turn.Patch}
	if turn.HasPatch {
		files, err := json.Marshal(turn.Files)
		if err != nil {
			return err
		}
		contents[kindFiles] = string(files)
	}
	thread := runlog.ThreadOf(namespace, turn.Sandbox, turn.ThreadID)
	return s.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, `
			INSERT INTO runs (uid, namespace, name, thread_key, run_id_key, ended, state, message_count, summary)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (uid) DO NOTHING`,
			turn.UID, namespace, turn.Name, thread.Key, runIDKey(turn.Sandbox, turn.RunID), ended.UnixNano(), LogKept, len(turn.Messages), summary)
		if err != nil {
			return err
		}
		if added, err := result.RowsAffected(); added == 0 {
			return err
		}
		for kind, content := range contents {
			if err := savePieces(ctx, tx, turn.UID, kind, content); err != nil {
				return err
			}
		}
		return saveThread(ctx, tx, thread, turn, ended)
	})
}

func savePieces(ctx context.Context, tx *sql.Tx, uid, kind, content string) error {
	for number := 0; content != ""; number++ {
		piece := content[:min(len(content), pieceBytes)]
		content = content[len(piece):]
		_, err := tx.ExecContext(ctx, `INSERT INTO pieces (run_uid, kind, number, data) VALUES ($1, $2, $3, $4)`, uid, kind, number, []byte(piece))
		if err != nil {
			return err
		}
	}
	return nil
}

// saveThread gives the same result in whatever order a thread's runs are saved.
func saveThread(ctx context.Context, tx *sql.Tx, thread runlog.Thread, turn *transcript.Turn, ended time.Time) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO threads (namespace, thread_key, sandbox, created, updated, id, title) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (namespace, thread_key) DO UPDATE SET
			title   = CASE WHEN excluded.created < threads.created THEN excluded.title ELSE threads.title END,
			created = CASE WHEN excluded.created < threads.created THEN excluded.created ELSE threads.created END,
			updated = CASE WHEN excluded.updated > threads.updated THEN excluded.updated ELSE threads.updated END`,
		thread.Namespace, thread.Key, turn.Sandbox, turn.StartedAt.UnixNano(), ended.UnixNano(),
		[]byte(turn.ThreadID), []byte(Title(turn.Messages[0].Content)))
	if err != nil {
		return err
	}
	for name, value := range turn.Labels {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO labels (namespace, thread_key, name, value, updated) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (namespace, thread_key, name) DO UPDATE SET value = excluded.value, updated = excluded.updated
			WHERE excluded.updated > labels.updated`,
			thread.Namespace, thread.Key, name, value, ended.UnixNano())
		if err != nil {
			return err
		}
	}
	return nil
}

// Title is the start of a prompt's first line.
func Title(prompt string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return strings.TrimSpace(transcript.Prefix(line, titleBytes))
}

// DeleteThread removes all that a thread's runs said and did. Their names stay until
// [Store.ForgetDeleted], so that no late retry starts or stores one of them again.
func (s *Store) DeleteThread(ctx context.Context, thread runlog.Thread) error {
	const where = ` WHERE namespace = $1 AND thread_key = $2`
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, query := range []string{
			`DELETE FROM threads` + where,
			`DELETE FROM labels` + where,
			`DELETE FROM pieces WHERE run_uid IN (SELECT uid FROM runs` + where + `)`,
		} {
			if _, err := tx.ExecContext(ctx, query, thread.Namespace, thread.Key); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `UPDATE runs SET state = $3, ended = $4, summary = $5, thread_key = '', run_id_key = ''`+where,
			thread.Namespace, thread.Key, Deleted, time.Now().UnixNano(), []byte("{}"))
		return err
	})
}

// ForgetDeleted removes the last trace of runs that were deleted before the given time.
func (s *Store) ForgetDeleted(ctx context.Context, before time.Time) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM runs WHERE state = $1 AND ended < $2`, Deleted, before.UnixNano())
	return err
}

// MarkPurged notes that a run's log is gone.
func (s *Store) MarkPurged(ctx context.Context, uid string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE runs SET state = $1 WHERE uid = $2 AND state = $3`, LogPurged, uid, LogKept)
	return err
}
