package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/terminal"
	"runwire.dev/runwire/streamer/httpapi"
)

func (a *app) answerCommand() *cobra.Command {
	var result, failure string
	cmd := &cobra.Command{
		Use:               "answer RUN ID (yes | no | --result TEXT | --error TEXT)",
		Short:             "Answer an approval, or a call of one of your own tools",
		Args:              takes(2, 3),
		ValidArgsFunction: a.completeFirst(runKind),
		RunE: a.withClient(func(cmd *cobra.Command, api *client.Client, args []string) error {
			hasResult, hasVerdict := cmd.Flags().Changed("result"), len(args) == 3
			if hasVerdict == (hasResult || failure != "") {
				return errors.New("give one of yes, no, --result and --error")
			}
			run := namedRun(api, args[0])
			answer := httpapi.Answer{Error: failure}
			if hasResult {
				answer.Result = event.JSON(result)
			} else if hasVerdict {
				if answer.Approved = verdictOf(args[2]); answer.Approved == nil {
					return fmt.Errorf("%q is neither yes nor no", args[2])
				}
			}
			switch err := run.Answer(cmd.Context(), args[1], answer); {
			case statusOf(err) == http.StatusNotFound:
				return a.noSuchQuestion(cmd.Context(), run, args[1])
			case statusOf(err) == http.StatusBadRequest && hasVerdict:
				return fmt.Errorf("%s is a call of your own tool; give --result TEXT or --error TEXT", args[1])
			case statusOf(err) == http.StatusBadRequest:
				return fmt.Errorf("%s is an approval; give yes or no", args[1])
			case err != nil:
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Answered run %s.\n", run.Name)
			return err
		}),
	}
	cmd.Flags().StringVar(&result, "result", "", "what the tool returned")
	cmd.Flags().StringVar(&failure, "error", "", "why the tool failed")
	cmd.MarkFlagsMutuallyExclusive("result", "error")
	return cmd
}

// noSuchQuestion says what the run does wait for, unless it is the run that is missing.
func (a *app) noSuchQuestion(ctx context.Context, run *client.Run, id string) error {
	var waiting questions
	for entry, err := range run.StoredEntries(ctx, 0) {
		if err != nil {
			return err
		}
		waiting.observe(entry.Event)
	}
	lines := []string{fmt.Sprintf("run %s has no question with the id %q", run.Name, id)}
	for _, open := range waiting.open {
		lines = append(append(lines, terminal.OneLine(open.tool)+" waits."), a.howToAnswer(run.Name, open)...)
	}
	return errors.New(strings.Join(lines, "\n"))
}

// verdictOf returns nil for anything but a yes or a no.
func verdictOf(word string) *bool {
	switch strings.ToLower(word) {
	case "y", "yes":
		return new(true)
	case "n", "no":
		return new(false)
	}
	return nil
}
