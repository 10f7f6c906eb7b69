package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/client"
)

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "cancel RUN",
		Short:             "Stop a run, and keep what it has done",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeFirst(runKind),
		RunE: a.withClient(func(cmd *cobra.Command, api *client.Client, args []string) error {
			run := namedRun(api, args[0])
			if err := run.Cancel(cmd.Context()); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Asked run %s to stop, unless it has ended.\n", run.Name)
			return err
		}),
	}
}
