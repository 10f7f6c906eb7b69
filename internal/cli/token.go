package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/streamer/httpapi"
)

func (a *app) tokenCommand() *cobra.Command {
	var (
		request httpapi.TokenRequest
		life    time.Duration
		nats    bool
	)
	cmd := &cobra.Command{
		Use:   "token (SANDBOX THREAD | --run RUN | --nats)",
		Short: "Make a browser token for one thread or run, or NATS credentials that can only subscribe",
		Example: `  runwire token app docs --duration 15m
  runwire token --run add-docs --read-only
  runwire token --nats > app.creds`,
		Args: func(cmd *cobra.Command, args []string) error {
			if nats || request.Run != "" {
				return takes(0, 0)(cmd, args)
			}
			return takes(2, 2)(cmd, args)
		},
		ValidArgsFunction: a.completeSandboxAndThread,
		RunE: a.withClient(func(cmd *cobra.Command, api *client.Client, args []string) error {
			if request.TTLSeconds = int64(life.Seconds()); request.TTLSeconds < 1 || request.TTLSeconds > httpapi.MaxTokenSeconds {
				return errors.New("--duration must be from 1s to 24h")
			}
			// One who may make the token need not have the right to list, so only a clear "none" counts.
			if nats {
				request.Kind = httpapi.TokenNATS
				if list, err := api.Sandboxes(cmd.Context()); err == nil && len(list.Sandboxes) == 0 {
					cmd.PrintErrf("Namespace %s has no Sandbox, so no run to subscribe to yet.\n", api.Namespace)
				}
			} else if len(args) == 2 {
				request.Sandbox, request.ThreadID = args[0], args[1]
				if _, err := api.Threads(cmd.Context(), request.Sandbox, nil, client.Paging{Limit: 1}); statusOf(err) == http.StatusNotFound {
					return err
				}
			}
			token, err := api.NewToken(cmd.Context(), request)
			if err != nil {
				return err
			} else if a.json {
				return printJSON(cmd, token)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(cmp.Or(token.Token, token.Credentials)))
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Run, "run", "", "limit it to this run")
	flags.BoolVar(&nats, "nats", false, "make NATS credentials, for the namespace or for --run")
	flags.BoolVar(&request.ReadOnly, "read-only", false, "leave out the right to start, answer and cancel runs")
	flags.DurationVar(&life, "duration", time.Hour, "how long it lasts, up to 24h")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("run", a.completeNames(runKind)))
	a.addOutputFlag(cmd)
	return cmd
}
