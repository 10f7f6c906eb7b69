package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/internal/terminal"
)

const (
	// firstContactLimit is how long a command waits for a streamer that has never answered it.
	firstContactLimit = 10 * time.Second
	// maxInputBytes is above the longest prompt that an AgentRun can hold.
	maxInputBytes = 4 << 20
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
			if err := cmd.Context().Err(); err != nil {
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
				return a.printStarted(cmd, run)
			}
			return (&watch{app: a, cmd: cmd, api: api, run: run, follow: true, owned: true, signals: signals}).show()
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&request.ThreadID, "thread", "t", "", "the thread to continue, or to start under this id")
	flags.StringVar(&request.PushBranch, "push", "", "commit the work of a successful run, and push it to this branch")
	flags.StringVar(&request.Model, "model", "", "a model in place of the Sandbox's")
	flags.StringVar(&request.Ref, "ref", "", "the branch, tag or commit to start the thread on")
	flags.StringVar(&request.ForkFrom, "fork-from", "", "a finished run, whose files and session the thread starts from")
	flags.StringToStringVarP(&request.Labels, "label", "l", nil, "labels for the run, as NAME=VALUE")
	flags.StringArrayVar(&attachments, "attach", nil, "an image or a document to go with the prompt; may be repeated")
	flags.BoolVarP(&detach, "detach", "d", false, "print the run's name, and do not wait")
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

// readPrompt takes a file as editors save it: with a byte order mark, as UTF-16, or with CRLF.
func readPrompt(stdin io.Reader, args []string) (string, error) {
	if len(args) > 0 && args[0] != "-" {
		return args[0], nil
	} else if terminal.Is(stdin) {
		return "", errors.New("give the prompt as an argument, in quotes, or pipe it in")
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)), maxInputBytes+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("read the prompt: %w", err)
	case len(data) > maxInputBytes:
		return "", fmt.Errorf("the prompt is over %d MiB; send long text with --attach", maxInputBytes>>20)
	case !utf8.Valid(data):
		return "", errors.New("the prompt is not UTF-8 text; save it as that, or send the file with --attach")
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

func readAttachments(paths []string) (attachments []client.Attachment, err error) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		mimeType, _, _ := strings.Cut(http.DetectContentType(data), ";")
		attachments = append(attachments, client.Attachment{MIMEType: mimeType, Data: data})
	}
	return attachments, nil
}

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

// namedRun also takes a name as kubectl prints it, after its kind and a slash.
func namedRun(api *client.Client, name string) *client.Run {
	return api.Run(name[strings.LastIndex(name, "/")+1:])
}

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
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Asked run %s to stop.\n", run.Name)
			return err
		}),
	}
}
