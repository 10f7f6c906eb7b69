package runlog

import "time"

// NATS acknowledges a write before it syncs it, and has no request that forces a sync. So a write
// counts as durable once the same connection answers a request that was sent syncWindow later.
const (
	// SyncInterval is the sync_interval that the NATS server must have, at most.
	SyncInterval = 250 * time.Millisecond
	syncWindow   = 2 * SyncInterval
)

// Moment is a time on one connection. A server that loses writes ends its connections.
type Moment struct {
	connection uint64
	at         time.Time
}

// Now returns the present moment.
func (l *Log) Now() Moment { return Moment{l.nc.Stats().Reconnects, time.Now()} }

// IsZero reports whether m was never set.
func (m Moment) IsZero() bool { return m.at.IsZero() }

// Extended stands for all that was written from m until now.
func (m Moment) Extended() Moment { return Moment{m.connection, time.Now()} }

// BrokeSince reports whether what was written at earlier may have been lost by m.
func (m Moment) BrokeSince(earlier Moment) bool { return m.connection != earlier.connection }

// UntilSynced is how long after m the writes of earlier become durable, if nothing breaks.
func (m Moment) UntilSynced(earlier Moment) time.Duration { return syncWindow - m.at.Sub(earlier.at) }

// Time is when m was.
func (m Moment) Time() time.Time { return m.at }
