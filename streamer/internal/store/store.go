// Package store keeps transcripts in SQLite or PostgreSQL, through the same SQL.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	_ "modernc.org/sqlite" // the driver "sqlite"
)

const maxConnections = 8

// sqliteOptions let readers work beside one writer. A commit is synced, as its run leaves the queue.
const sqliteOptions = "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(FAST)&_pragma=journal_size_limit(16777216)"

//go:embed migrations/*.sql
var migrations embed.FS

// Store is a database of transcripts.
type Store struct{ db *sql.DB }

// Open connects to a postgres:// URL or opens a SQLite file, and brings the tables up to date.
func Open(ctx context.Context, database string) (*Store, error) {
	db, dialect, options, err := connect(strings.TrimSpace(database))
	if err != nil {
		return nil, fmt.Errorf("open the transcript database: %w", err)
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	files, _ := fs.Sub(migrations, "migrations")
	provider, err := goose.NewProvider(dialect, db, files, options...)
	if err == nil {
		_, err = provider.Up(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("set up the transcript database: %w", err), db.Close())
	}
	return &Store{db}, nil
}

func connect(database string) (*sql.DB, goose.Dialect, []goose.ProviderOption, error) {
	switch scheme, _, isURL := strings.Cut(database, "://"); {
	case scheme == "postgres" || scheme == "postgresql":
		// Replicas start at the same time, and only one may migrate.
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
		if err != nil {
			return nil, "", nil, err
		}
		db, err := sql.Open("pgx", database)
		return db, goose.DialectPostgres, []goose.ProviderOption{goose.WithSessionLocker(locker)}, err
	case isURL || database == "" || strings.Contains(database, "password="):
		return nil, "", nil, errors.New("give a postgres:// URL, or the path of a SQLite file")
	}
	path, err := filepath.Abs(database)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return nil, "", nil, err
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: sqliteOptions}).String())
	return db, goose.DialectSQLite3, nil, err
}

// Close ends the connections.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// collect runs a query, and gives each row to scan.
func collect[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, fmt.Errorf("read the transcript database: %w", err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// parameters numbers the arguments of a query as it is put together.
type parameters []any

func (p *parameters) add(value any) string {
	*p = append(*p, value)
	return fmt.Sprintf("$%d", len(*p))
}
