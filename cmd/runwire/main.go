// Command runwire is the controller, the streamer and local mode.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

func main() {
	root := &cobra.Command{
		Use:           "runwire",
		Short:         "Run coding agents in Kubernetes pods, and stream all that they do",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newStreamerCommand(), newControllerCommand(), newDevCommand(), newDemoCommand())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "runwire:", err)
		os.Exit(1)
	}
}

// logTo sends the logs of runwire, controller-runtime and client-go to one handler.
func logTo(handler slog.Handler) {
	slog.SetDefault(slog.New(handler))
	ctrllog.SetLogger(logr.FromSlogHandler(handler))
	klog.SetSlogLogger(slog.Default())
}
