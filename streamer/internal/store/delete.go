package store

import (
	"context"
	"database/sql"
	"time"

	"runwire.dev/runwire/internal/runlog"
)

// DeleteThread removes all that a thread's runs said and did. Their names stay until
// [Store.ForgetDeleted], so that no late retry starts or stores one of them again.
func (s *Store) DeleteThread(ctx context.Context, thread runlog.Thread) error {
	const where = ` WHERE namespace = $1 AND thread_key = $2`
	return s.transact(ctx, func(tx *sql.Tx) error {
		if err := execAll(ctx, tx, contentDeletions(where), thread.Namespace, thread.Key); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `UPDATE runs SET state = $3, ended = $4, summary = $5, thread_key = '', run_id_key = ''`+where,
			thread.Namespace, thread.Key, Deleted, time.Now().UnixNano(), []byte("{}"))
		return err
	})
}

// contentDeletions remove all but the rows of the runs themselves.
func contentDeletions(where string) []string {
	return []string{
		`DELETE FROM threads` + where,
		`DELETE FROM labels` + where,
		`DELETE FROM pieces WHERE run_uid IN (SELECT uid FROM runs` + where + `)`,
	}
}

func execAll(ctx context.Context, tx *sql.Tx, queries []string, args ...any) error {
	for _, query := range queries {
		if _, err := tx.ExecContext(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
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
