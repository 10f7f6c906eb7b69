package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/demo"
	"runwire.dev/runwire/internal/local"
	"runwire.dev/runwire/internal/terminal"
)

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a scripted agent fix a bug, through all of runwire, with no cluster and no key",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "runwire-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			fmt.Println("Starting a Kubernetes API server, NATS and runwire on this machine.")
			instance, err := startLocal(cmd.Context(), local.Options{Dir: dir, Listen: "127.0.0.1:0"})
			if err != nil {
				return err
			}
			return errors.Join(showDemo(cmd.Context(), instance), stopLocal(instance))
		},
	}
}

func showDemo(ctx context.Context, instance *local.Instance) error {
	_, run := demo.Sample()
	run.Namespace = local.Namespace
	if err := instance.Client.Create(ctx, run); err != nil {
		return err
	}
	fmt.Printf("Created the AgentRun %q. This is its event stream, live:\n", run.Name)
	printer := terminal.NewPrinter(os.Stdout, terminal.WantsColour(os.Stdout))
	printer.Prompt(run.Spec.Prompt)
	api := &client.Client{URL: instance.URL, Token: instance.Token}
	for e, err := range api.Run(run.Name).Events(ctx) {
		if err != nil {
			return err
		}
		printer.Print(e)
		if e.Type() == event.TypeRunError {
			return errors.New("the demo's run failed")
		}
	}
	fmt.Println("\nNext: runwire dev keeps all of this running (docs/local-mode.md), and docs/install.md puts it on a cluster.")
	return nil
}
