package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/internal/local"
)

func newDevCommand() *cobra.Command {
	var options local.Options
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run all of runwire on this machine, with no cluster",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			instance, err := startLocal(cmd.Context(), options)
			if err != nil {
				return err
			}
			fmt.Printf("runwire is ready, with the Sandbox \"demo\". Ctrl-C stops it.\n\n  HTTP API    %s\n  NATS        %s\n  kubeconfig  %s\n  token       in %s\n\n",
				instance.URL, instance.NATSURL, instance.Kubeconfig, filepath.Join(instance.Dir, "dev.json"))
			select {
			case <-cmd.Context().Done():
			case err = <-instance.Failed():
			}
			return errors.Join(err, stopLocal(instance))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Dir, "dir", ".runwire", "the folder for data, keys and dev.json")
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:8080", "the HTTP API's address; port 0 picks a free one")
	flags.BoolVar(&options.HostAgents, "host-agents", false, "run any Sandbox's commands as you, with no isolation")
	flags.StringArrayVar(&options.AllowedOrigins, "allowed-origin", nil, "the origin of a page that may call the API; may be repeated")
	return cmd
}

// quietableStderr is standard error until it is muted. No log level silences controller-runtime's errors.
type quietableStderr struct{ muted atomic.Bool }

func (w *quietableStderr) Write(line []byte) (int, error) {
	if w.muted.Load() {
		return len(line), nil
	}
	return os.Stderr.Write(line)
}

var localLog quietableStderr

// stopLocal keeps quiet about the work that stopping cuts short.
func stopLocal(instance *local.Instance) error {
	localLog.muted.Store(true)
	return instance.Stop()
}

// startLocal starts local mode with the runwire-pod that lies beside this program.
func startLocal(ctx context.Context, options local.Options) (*local.Instance, error) {
	logTo(slog.NewTextHandler(&localLog, &slog.HandlerOptions{Level: slog.LevelWarn}))
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if self, err = filepath.EvalSymlinks(self); err != nil {
		return nil, err
	}
	options.PodProgram = filepath.Join(filepath.Dir(self), "runwire-pod")
	if _, err := os.Stat(options.PodProgram); err != nil {
		return nil, fmt.Errorf("runwire-pod must be in the same folder as runwire, where make build puts it: %w", err)
	}
	return local.Start(ctx, options)
}
