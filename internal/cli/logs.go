package cli

import (
	"github.com/spf13/cobra"

	"runwire.dev/runwire/client"
)

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:               "logs RUN",
		Short:             "Show what a run has done",
		Long:              "Show what a run has done. With --follow, wait for its ending and exit as run does; Ctrl-C leaves it running.",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeFirst(runKind),
		RunE: a.withClient(func(cmd *cobra.Command, api *client.Client, args []string) error {
			return (&watch{app: a, cmd: cmd, api: api, run: namedRun(api, args[0]), follow: follow}).show()
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends")
	a.addOutputFlag(cmd)
	return cmd
}
