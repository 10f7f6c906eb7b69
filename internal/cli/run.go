package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/internal/terminal"
)

func (a *app) runCommand() *cobra.Command {
	var (
		request     client.Request
		attachments []string
		detach      bool
	)
	cmd := &cobra.Command{
		Use:   "run SANDBOX [PROMPT]",
		Short: "Give an agent a prompt, and watch it work",
		Long: `Give an agent a prompt, and watch it work. Without PROMPT, or with "-", it is read from standard input.

Ctrl-C cancels the run and waits for its ending; a second one leaves once the cancel is sent.
An output that is closed, as head closes it, cancels the run too.
The exit code is 0 if the run succeeded, 2 if it failed, and 3 if it was cancelled.`,
		Example: `  runwire run app "Fix the failing test."
  runwire run app --thread docs < task.md`,
		Args:              takes(1, 2),
		ValidArgsFunction: a.completeFirst(sandboxKind),
		RunE: a.withClient(func(cmd *cobra.Command, api *client.Client, args []string) (err error) {
			if cmd.Flags().Changed("thread") && request.ThreadID == "" {
				return errors.New("--thread is empty; leave it out to start a new thread")
			}
			request.Sandbox = args[0]
			if request.Prompt, err = readPrompt(cmd.InOrStdin(), args[1:]); err != nil {
				return err
			}
			if request.Attachments, err = readAttachments(attachments); err != nil {
				return err
			}
			signals, release := holdSignals(cmd.Context())
			defer release()
			// Ctrl-C may have cut the prompt short. After this, it must not lose track of the run.
			if cmd.Context().Err() != nil {
				return exitCancelled
			}
			run, err := api.Start(signals.overdue, request)
			if err != nil {
				if cause := context.Cause(signals.overdue); cause != nil {
					return fmt.Errorf("a run may have started and may go on, as %w; look with kubectl get agentruns", cause)
				}
				return err
			}
			if detach {
				return a.goesOn(run, a.printStarted(cmd, run))
			}
			return (&watch{app: a, cmd: cmd, api: api, run: run, follow: true, owned: true, signals: signals}).show()
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&request.ThreadID, "thread", "t", "", "the thread to continue, or to start under this id")
	flags.StringVar(&request.PushBranch, "push", "", "commit the work of a successful run, and push it to this branch")
	flags.StringVar(&request.Model, "model", "", "a model in place of the Sandbox's")
	flags.StringVar(&request.Ref, "ref", "", "the branch, tag or commit to start the thread on")
	flags.StringVar(&request.ForkFrom, "fork-from", "", "a run, once it has finished, whose files and session the thread starts from")
	flags.StringToStringVarP(&request.Labels, "label", "l", nil, "labels for the run, as NAME=VALUE")
	flags.StringArrayVar(&attachments, "attach", nil, "an image or a document to go with the prompt; may be repeated")
	flags.BoolVarP(&detach, "detach", "d", false, "print the run's name, and do not wait")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("thread", a.completeThreads))
	a.addOutputFlag(cmd)
	return cmd
}

func (a *app) printStarted(cmd *cobra.Command, run *client.Run) error {
	if a.json {
		return printJSON(cmd, struct {
			Name     string `json:"name"`
			UID      string `json:"uid"`
			ThreadID string `json:"threadId"`
		}{run.Name, run.UID, run.ThreadID})
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), terminal.OneLine(run.Name))
	return err
}

// goesOn adds to an error that the run which was started here has not been stopped.
func (a *app) goesOn(run *client.Run, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nThe run may go on. To stop it: %s", err, a.commandLine("cancel", run.Name))
}
