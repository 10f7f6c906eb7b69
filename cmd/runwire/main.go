// Command runwire is the command line, the controller, the streamer and local mode.
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"runwire.dev/runwire/internal/cli"
)

// version is set by a release's build.
var version = "(built from source)"

func main() {
	root := &cobra.Command{
		Use:           "runwire",
		Short:         "Run coding agents in Kubernetes pods, and stream all that they do",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newStreamerCommand(), newControllerCommand(), newNATSConfigCommand(), newDevCommand(), newDemoCommand())
	cli.AddCommands(root)
	actAsPlugin(root, filepath.Base(os.Args[0]))

	ctx, stop := signal.NotifyContext(context.Background(), cli.StopSignals...)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once, unless a command holds it
	os.Exit(cli.Report(os.Stderr, root.ExecuteContext(ctx)))
}

// actAsPlugin answers to the names under which kubectl runs and completes a plug-in.
func actAsPlugin(root *cobra.Command, name string) {
	switch name {
	case "kubectl-runwire":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl runwire"}
	case "kubectl_complete-runwire":
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
}

// logTo sends the logs of runwire, controller-runtime and client-go to one handler.
func logTo(handler slog.Handler) {
	slog.SetDefault(slog.New(handler))
	ctrllog.SetLogger(logr.FromSlogHandler(handler))
	klog.SetSlogLogger(slog.Default())
}
