package cli

import (
	"context"
	"iter"
	"time"

	"golang.org/x/time/rate"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
)

// Fetching must not leave the screen behind the agent, so some files of a burst go without a diff.
const (
	diffBurst, diffsPerSecond = 20, 5
	diffPatience              = time.Second
)

// withDiffs fetches a diff for each file event, until the run turns out to send its own.
func withDiffs(ctx context.Context, run *client.Run, entries iter.Seq2[client.Entry, error]) iter.Seq2[client.Entry, error] {
	return func(yield func(client.Entry, error) bool) {
		var (
			budget    = rate.NewLimiter(diffsPerSecond, diffBurst)
			fetched   = map[string]bool{}
			sendsThem bool
		)
		for entry, err := range entries {
			if custom, ok := entry.Event.(*event.Custom); ok {
				if own, ok := custom.Value.(event.SandboxFileDiff); ok {
					if sendsThem = true; fetched[own.Path] {
						delete(fetched, own.Path)
						continue
					}
				}
			}
			if !yield(entry, err) {
				return
			}
			file, ok := run.FileOf(entry.Event)
			if !ok || sendsThem || !budget.Allow() {
				continue
			}
			ctx, cancel := context.WithTimeout(ctx, diffPatience)
			diff, err := file.Diff(ctx)
			if ctx.Err() != nil {
				budget.ReserveN(time.Now(), diffBurst) // the streamer is slow, so pause
			}
			cancel()
			// A file that git ignores has no diff, and the final patch does not depend on these.
			if fetched[file.Path] = err == nil; err == nil && !yield(client.Entry{Event: event.NewCustom(event.SandboxFileDiff{Path: file.Path, Diff: diff})}, nil) {
				return
			}
		}
	}
}
