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

	"runwire.dev/runwire/internal/cli"
	"runwire.dev/runwire/internal/connect"
	"runwire.dev/runwire/internal/local"
)

func newDevCommand() *cobra.Command {
	var (
		options   local.Options
		noBrowser bool
	)
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run all of runwire on this machine, with no cluster",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			instance, err := startLocal(cmd.Context(), options)
			if err != nil {
				return err
			}
			if err := welcome(cmd, instance, noBrowser); err != nil {
				return errors.Join(err, stopLocal(instance))
			}
			select {
			case <-cmd.Context().Done():
			case err = <-instance.Failed():
			}
			return errors.Join(err, stopLocal(instance))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Dir, "dir", local.DefaultDir, "the folder for data, keys and dev.json")
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:8080", "the HTTP API's address; port 0 picks a free one")
	flags.BoolVar(&options.HostAgents, "host-agents", false, "run any Sandbox's commands as you, with no isolation")
	flags.StringArrayVar(&options.AllowedOrigins, "allowed-origin", nil, "the origin of a page that may call the API; may be repeated")
	flags.BoolVar(&noBrowser, "no-browser", false, "do not open the web page")
	return cmd
}

const welcomeText = `runwire is ready, with the Sandbox "demo". Ctrl-C stops it.

  web page    %s
  HTTP API    %s
  NATS        %s
  kubeconfig  %s
  token       in %s

In another terminal: runwire%s run demo "Fix the tests."

`

func welcome(cmd *cobra.Command, instance *local.Instance, noBrowser bool) error {
	connection, err := connect.Direct(instance.URL, instance.Token, local.Namespace)
	if err != nil {
		return err
	}
	page, err := cli.ServePage(cmd.Context(), connection, 0)
	if err != nil {
		return err
	}
	var flag string
	if cmd.Flags().Changed("dir") {
		flag = fmt.Sprintf(" --kubeconfig %q", instance.Kubeconfig)
	}
	fmt.Printf(welcomeText, page.Link, instance.URL, instance.NATSURL, instance.Kubeconfig, filepath.Join(instance.Dir, "dev.json"), flag)
	if !noBrowser {
		page.Open(cmd)
	}
	return nil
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
