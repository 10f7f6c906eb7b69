// Package cli holds the commands of runwire's users.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/internal/connect"
	"runwire.dev/runwire/internal/terminal"
	"runwire.dev/runwire/streamer/httpapi"
)

// firstContactLimit is how long a command waits for a streamer that has never answered it.
const firstContactLimit = 10 * time.Second

// exitCode ends a command that has already said why.
type exitCode int

const (
	exitError     exitCode = 1
	exitFailed    exitCode = 2
	exitCancelled exitCode = 3
	// exitInterrupted is what a shell reports for Ctrl-C.
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Report shows a command's error, and returns the program's exit code.
func Report(stderr io.Writer, err error) int {
	if err == nil {
		return 0
	} else if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(stderr, "runwire:", terminal.Visible(err.Error()))
	return int(exitError)
}

// app holds the flags that commands share.
type app struct {
	connect.Options
	json bool
}

// AddCommands adds the users' commands to the program.
func AddCommands(root *cobra.Command) {
	a := &app{}
	flags := pflag.NewFlagSet("connection", pflag.ContinueOnError)
	flags.StringVar(&a.Kubeconfig, "kubeconfig", "", "the kubeconfig to use")
	flags.StringVar(&a.Context, "context", "", "the kubeconfig's context to use")
	flags.StringVarP(&a.Namespace, "namespace", "n", "", "the namespace (default: the context's)")
	flags.StringVar(&a.Server, "server", "", "the streamer's URL, to go there directly (default $"+connect.ServerVariable+")")
	flags.StringVar(&a.Token, "token", "", "a token for the streamer, in place of the kubeconfig's identity (default $"+connect.TokenVariable+")")
	group := &cobra.Group{ID: "use", Title: "Commands:"}
	root.AddGroup(group)
	commands := []*cobra.Command{
		a.runCommand(), a.logsCommand(), a.diffCommand(), a.cancelCommand(), a.answerCommand(),
		a.threadsCommand(), a.transcriptCommand(), a.tokenCommand(), a.uiCommand(), a.doctorCommand(),
	}
	for _, cmd := range commands {
		cmd.GroupID = group.ID
		cmd.Flags().AddFlagSet(flags)
		root.AddCommand(cmd)
	}
	// A completion belongs to its flag, which all the commands share.
	cobra.CheckErr(errors.Join(
		commands[0].RegisterFlagCompletionFunc("context", a.completeContexts),
		commands[0].RegisterFlagCompletionFunc("namespace", a.completeNames(namespaceKind)),
	))
}

func (a *app) connect(ctx context.Context) (*connect.Connection, error) {
	target, err := a.Resolve()
	if err != nil {
		return nil, err
	}
	return target.Connect(ctx)
}

// withClient is the RunE of a command that calls the streamer.
func (a *app) withClient(run func(cmd *cobra.Command, api *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		connection, err := a.connect(cmd.Context())
		if err != nil {
			return err
		}
		api := connection.Client()
		api.RetryFor = firstContactLimit
		err = run(cmd, api, args)
		if statusOf(err) == http.StatusUnauthorized && connection.LacksToken {
			return errors.New("the streamer needs a token; give --token, or set " + connect.TokenVariable)
		}
		return err
	}
}

// takes refuses another number of arguments with the command's usage line.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func (a *app) addOutputFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(outputFlag{&a.json}, "output", "o", "text or json")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp)))
}

type outputFlag struct{ json *bool }

func (outputFlag) String() string { return "" }
func (outputFlag) Type() string   { return "format" }

func (f outputFlag) Set(value string) error {
	if *f.json = value == "json"; !*f.json && value != "text" {
		return errors.New("it must be text or json")
	}
	return nil
}

func printer(cmd *cobra.Command) *terminal.Printer {
	return terminal.NewPrinter(cmd.OutOrStdout(), terminal.WantsColour(cmd.OutOrStdout()))
}

// printJSON also escapes the controls that JSON allows bare, since a pipe may end at a terminal.
func printJSON(cmd *cobra.Command, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), terminal.Visible(string(data)))
	}
	return err
}

// namedRun also takes a name as kubectl prints it, after its kind and a slash.
func namedRun(api *client.Client, name string) *client.Run {
	return api.Run(name[strings.LastIndex(name, "/")+1:])
}

// statusOf returns the HTTP status of a refusal, and 0 for any other error.
func statusOf(err error) int {
	if problem, ok := errors.AsType[*httpapi.Problem](err); ok {
		return problem.Status
	}
	return 0
}
