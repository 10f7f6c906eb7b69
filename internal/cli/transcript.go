package cli

import (
	"context"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/streamer/httpapi"
)

func (a *app) transcriptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "transcript SANDBOX THREAD",
		Short:             "Show a thread's messages, how each run ended, and the changed files",
		Args:              takes(2, 2),
		ValidArgsFunction: a.completeSandboxAndThread,
		RunE: a.withClient(func(cmd *cobra.Command, api *client.Client, args []string) error {
			// Runs come first, so that none is shown as ended without its last messages.
			runs, err := allRuns(cmd.Context(), api, args[0], args[1])
			if err != nil {
				return err
			}
			transcript, err := wholeTranscript(cmd.Context(), api, args[0], args[1])
			if err != nil {
				return err
			} else if a.json {
				return printJSON(cmd, struct {
					*httpapi.Transcript
					Runs []httpapi.Run `json:"runs"`
				}{transcript, runs})
			}
			return printer(cmd).Transcript(transcript, runs)
		}),
	}
	a.addOutputFlag(cmd)
	return cmd
}

func wholeTranscript(ctx context.Context, api *client.Client, sandbox, thread string) (*httpapi.Transcript, error) {
	whole := &httpapi.Transcript{}
	pages, err := allPages(func(paging client.Paging) ([]httpapi.Message, httpapi.Page, error) {
		part, err := api.Messages(ctx, sandbox, thread, paging)
		if err != nil {
			return nil, httpapi.Page{}, err
		} else if paging.Before == "" {
			whole.Changes = part.Changes
		}
		return part.Messages, part.Page, nil
	})
	whole.Messages = oldestFirst(pages)
	return whole, err
}
