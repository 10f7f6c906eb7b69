package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// cancelPatience is how long a second signal waits for the cancel to be sent.
const cancelPatience = 3 * time.Second

// StopSignals ask the program to stop.
var StopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}

// heldSignals keeps a second signal from ending the process before its run is cancelled.
// timeout(1) sends two at once: one to its child, and one to its process group.
type heldSignals struct {
	// second is closed by the second signal, and overdue ends cancelPatience later.
	second  chan struct{}
	overdue context.Context
}

func holdSignals(ctx context.Context) (held heldSignals, release func()) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, StopSignals...)
	signal.Ignore(syscall.SIGPIPE) // a write to a closed pipe then fails, where it would end the process
	overdue, end := context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(overdue, func() { signal.Stop(signals) })
	second := make(chan struct{})
	go func() {
		for range 2 {
			select {
			case <-signals:
			case <-overdue.Done():
				return
			}
		}
		close(second)
		time.AfterFunc(cancelPatience, func() { end(fmt.Errorf("the streamer did not answer within %s", cancelPatience)) })
	}()
	return heldSignals{second, overdue}, func() { end(nil) }
}
