package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/internal/terminal"
)

func (a *app) diffCommand() *cobra.Command {
	var turn bool
	cmd := &cobra.Command{
		Use:               "diff RUN",
		Short:             "Print a finished run's patch",
		Long:              "Print the thread's changes, as they stood when the run ended. A pipe or a file gets the exact bytes.",
		Example:           "  runwire diff add-docs | git apply",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeFirst(runKind),
		RunE: a.withClient(func(cmd *cobra.Command, api *client.Client, args []string) error {
			run := namedRun(api, args[0])
			open := run.Patch
			if turn {
				open = run.TurnPatch
			}
			patch, err := open(cmd.Context())
			if err != nil {
				return err
			}
			defer patch.Close()
			if terminal.Is(cmd.OutOrStdout()) {
				err = printer(cmd).Patch(patch)
			} else {
				_, err = io.Copy(cmd.OutOrStdout(), patch)
			}
			if err != nil {
				return fmt.Errorf("the patch is incomplete: %w", err)
			} else if patch.Omitted > 0 {
				return fmt.Errorf("the patch leaves out %d of the changed files; %s names them", patch.Omitted, a.commandLine("logs", run.Name))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&turn, "turn", false, "only what this run changed, on top of the thread's earlier runs")
	return cmd
}
