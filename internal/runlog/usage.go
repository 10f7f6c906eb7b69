package runlog

import (
	"context"
	"strings"
)

// Use is how full one of a namespace's streams is.
type Use struct {
	// Kind is "logs" or "threads".
	Namespace, Kind string
	// Limit is negative if there is none.
	Bytes, Limit int64
}

// StorageUse lists the streams of all namespaces.
func (l *Log) StorageUse(ctx context.Context) ([]Use, error) {
	var uses []Use
	streams := l.js.ListStreams(ctx)
	for stream := range streams.Info() {
		for kind, prefix := range map[string]string{"logs": logStream(""), "threads": threadStream("")} {
			if namespace, ok := strings.CutPrefix(stream.Config.Name, prefix); ok {
				uses = append(uses, Use{namespace, kind, int64(stream.State.Bytes), stream.Config.MaxBytes})
			}
		}
	}
	return uses, l.explain(streams.Err())
}
