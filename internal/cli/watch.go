package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/terminal"
)

// silencePatience is how long a run may have no event before that is worth telling.
const silencePatience = 5 * time.Second

// watch shows one run.
type watch struct {
	*app
	cmd *cobra.Command
	api *client.Client
	run *client.Run
	// follow waits for the ending. An owned run was started here, and so is cancelled by a signal
	// or by the loss of its output.
	follow, owned bool
	signals       heldSignals

	printer *terminal.Printer
	// unwritten is why the output was lost.
	unwritten error
}

type delivery struct {
	client.Entry
	err error
}

func (w *watch) show() error {
	ctx, stop := context.WithCancel(context.WithoutCancel(w.cmd.Context()))
	defer stop()
	w.printer = printer(w.cmd)
	if w.json {
		w.printer = terminal.NewPrinter(w.cmd.ErrOrStderr(), false)
	}
	waiting := &questions{app: w.app, run: w.run, printer: w.printer, live: w.follow}
	if w.attended() {
		if keyboard, err := terminal.OpenKeyboard(); err == nil {
			defer keyboard.Close()
			waiting.keyboard = keyboard
		}
	}
	interrupted, deliveries, cancelled := w.cmd.Context().Done(), w.read(ctx), make(chan error, 1)
	unwanted, cancelRun := context.WithCancel(w.cmd.Context())
	defer cancelRun()
	if w.owned { // apart from the loop, which a full pipe can hold up
		defer context.AfterFunc(unwanted, func() { cancelled <- w.run.Cancel(w.signals.overdue) })()
	}
	var leave <-chan struct{}
	var silence <-chan time.Time
	if w.follow {
		silence = time.After(silencePatience)
	}
	for {
		select {
		case d, more := <-deliveries:
			if silence = nil; !more {
				waiting.explain()
				return w.printer.Err()
			} else if d.err != nil {
				return w.leaving(fmt.Errorf("read run %s: %w", w.run.Name, d.err))
			}
			if w.unwritten == nil {
				w.unwritten = w.print(d.Entry)
			}
			switch {
			case w.follow && d.Event.Type().IsEnding():
				return w.outcome(d.Event)
			case w.unwritten == nil:
				waiting.observe(d.Event)
			case !w.owned:
				return w.unwritten
			case unwanted.Err() == nil:
				cancelRun()
				waiting.open = nil
				w.cmd.PrintErrf("Cancelling run %s, as its output is lost: %v\n", w.run.Name, w.unwritten)
			}
		case <-silence:
			w.cmd.PrintErrf("Run %s has no events yet, so the controller or NATS may be away. To find out: %s\n", w.run.Name, w.commandLine("doctor"))
		case <-waiting.due():
			waiting.poll(ctx)
		case <-interrupted:
			if interrupted = nil; !w.owned {
				return exitInterrupted
			}
			waiting.open = nil
			w.printer.Interrupted()
			w.printer.Note("Cancelling. Press Ctrl-C again to leave without waiting.")
		case err := <-cancelled:
			if err != nil {
				return fmt.Errorf("run %s goes on, as it could not be cancelled: %w", w.run.Name, cmp.Or(context.Cause(w.signals.overdue), err))
			}
			leave = w.signals.second
		case <-leave:
			w.printer.Note(fmt.Sprintf("Asked run %s to stop, and left before its ending.", w.run.Name))
			return exitInterrupted
		}
	}
}

func (w *watch) leaving(err error) error {
	if w.owned {
		return w.goesOn(w.run, err)
	}
	return err
}

// attended reports whether a person at a terminal started the run.
func (w *watch) attended() bool { return w.owned && !w.json && terminal.Is(w.cmd.OutOrStdout()) }

func (w *watch) read(ctx context.Context) <-chan delivery {
	deliveries := make(chan delivery, 256)
	patient := *w.api
	run := patient.Run(w.run.Name)
	run.UID = w.run.UID
	entries := run.StoredEntries(ctx, 0)
	if w.follow {
		entries = run.Entries(ctx, 0)
	}
	// Only someone who watches from the start sees each file as it was at its event.
	if w.attended() {
		entries = withDiffs(ctx, run, entries)
	}
	go func() {
		defer close(deliveries)
		for entry, err := range entries {
			patient.RetryFor = 0 // the streamer has answered, so wait out a restart
			select {
			case deliveries <- delivery{entry, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return deliveries
}

// outcome is nil for a run that succeeded, unless output was lost that its reader wanted.
func (w *watch) outcome(ending event.Event) error {
	switch finished, ok := ending.(*event.RunFinished); {
	case !ok:
		return exitFailed
	case finished.Cancelled():
		return exitCancelled
	case errors.Is(w.unwritten, syscall.EPIPE):
		return nil
	}
	return w.unwritten
}

func (w *watch) print(entry client.Entry) error {
	if w.json {
		_, err := fmt.Fprintln(w.cmd.OutOrStdout(), terminal.Visible(string(entry.JSON)))
		return err
	}
	if started, ok := entry.Event.(*event.RunStarted); ok {
		w.printer.Note(fmt.Sprintf("Run %s, in thread %s", w.run.Name, terminal.OneLine(started.ThreadID)))
		if !w.owned {
			w.printer.Prompt(started.Runwire().Prompt)
		}
	}
	w.printer.Print(entry.Event)
	return w.printer.Err()
}
