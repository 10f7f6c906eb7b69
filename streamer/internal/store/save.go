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
