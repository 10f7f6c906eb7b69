package store

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
)

// Position is a place in the list of threads.
type Position struct {
	// Updated is in Unix nanoseconds.
	Updated int64
	Key     string
}

// ThreadQuery picks a Sandbox's threads.
type ThreadQuery struct {
	Namespace, Sandbox string
	// Labels must all match.
	Labels map[string]string
	Before Position
	Limit  int
}

// Threads returns stored threads, the most recently used first.
func (s *Store) Threads(ctx context.Context, q ThreadQuery) ([]httpapi.Thread, error) {
	args := parameters{q.Namespace, q.Sandbox, q.Before.Updated, q.Before.Key}
	conditions := []string{`namespace = $1 AND sandbox = $2 AND (updated, thread_key) < ($3, $4)`}
	for name, value := range q.Labels {
		conditions = append(conditions, `thread_key IN (SELECT thread_key FROM labels WHERE namespace = $1 AND name = `+args.add(name)+` AND value = `+args.add(value)+`)`)
	}
	where := strings.Join(conditions, ` AND `) + ` ORDER BY updated DESC, thread_key DESC LIMIT ` + args.add(q.Limit)
	return s.threads(ctx, q.Namespace, where, args)
}

// HasThread reports whether any run of the thread is stored.
func (s *Store) HasThread(ctx context.Context, thread runlog.Thread) (bool, error) {
	var count int
	err := s.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM threads WHERE namespace = $1 AND thread_key = $2`, thread.Namespace, thread.Key).Scan(&count)
	return count > 0, err
}

func (s *Store) threads(ctx context.Context, namespace, where string, args parameters) ([]httpapi.Thread, error) {
	keys, labels := parameters{namespace}, map[string]map[string]string{}
	var places []string
	threads, err := collect(ctx, s, func(rows *sql.Rows) (httpapi.Thread, error) {
		var key string
		var created, updated int64
		t := httpapi.Thread{Labels: map[string]string{}}
		err := rows.Scan(&key, &t.ID, &t.Title, &created, &updated)
		t.CreatedAt, t.UpdatedAt = time.Unix(0, created).UTC(), time.Unix(0, updated).UTC()
		places, labels[key] = append(places, keys.add(key)), t.Labels
		return t, err
	}, `SELECT thread_key, id, title, created, updated FROM threads WHERE `+where, args...)
	if len(threads) == 0 {
		return nil, err
	}
	_, err = collect(ctx, s, func(rows *sql.Rows) (none struct{}, err error) {
		var key, name, value string
		if err = rows.Scan(&key, &name, &value); err == nil {
			labels[key][name] = value
		}
		return none, err
	}, `SELECT thread_key, name, value FROM labels WHERE namespace = $1 AND thread_key IN (`+strings.Join(places, ", ")+`)`, keys...)
	return threads, err
}
