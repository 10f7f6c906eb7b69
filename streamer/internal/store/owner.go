package store

import (
	"context"
	"database/sql"

	"runwire.dev/runwire/internal/runlog"
)

// IsOwner reports whether owner is on record for the namespace.
func (s *Store) IsOwner(ctx context.Context, namespace string, owner runlog.Owner) (bool, error) {
	var count int
	err := s.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM owners WHERE namespace = $1 AND cluster = $2 AND uid = $3 AND line = $4`,
		namespace, owner.Cluster, owner.UID, owner.Line).Scan(&count)
	return count > 0, err
}

// MoveIn records a namespace's owner, and removes an earlier one's transcripts if [runlog.Owner.MustClear] says so.
func (s *Store) MoveIn(ctx context.Context, namespace string, owner runlog.Owner) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		// The idle update locks the row, and returns it as it was.
		var earlier runlog.Owner
		err := tx.QueryRowContext(ctx, `
			INSERT INTO owners (namespace, cluster, uid, line) VALUES ($1, '', '', '')
			ON CONFLICT (namespace) DO UPDATE SET uid = owners.uid RETURNING cluster, uid, line`,
			namespace).Scan(&earlier.Cluster, &earlier.UID, &earlier.Line)
		var hasData, mustClear bool
		if err == nil {
			err = tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM threads WHERE namespace = $1)`, namespace).Scan(&hasData)
		}
		if err == nil {
			mustClear, err = owner.MustClear(namespace, earlier, hasData)
		}
		if mustClear {
			const where = ` WHERE namespace = $1`
			err = execAll(ctx, tx, append(contentDeletions(where), `DELETE FROM runs`+where), namespace)
		}
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE owners SET cluster = $2, uid = $3, line = $4 WHERE namespace = $1`, namespace, owner.Cluster, owner.UID, owner.Line)
		return err
	})
}
