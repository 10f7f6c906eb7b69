package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/terminal"
	"runwire.dev/runwire/streamer/httpapi"
)

const pageSize = 1000

func (a *app) threadsCommand() *cobra.Command {
	var labels map[string]string
	cmd := &cobra.Command{
		Use:               "threads SANDBOX [THREAD]",
		Short:             "List a Sandbox's threads, or one thread's runs",
		Args:              takes(1, 2),
		ValidArgsFunction: a.completeSandboxAndThread,
		RunE: a.withClient(func(cmd *cobra.Command, api *client.Client, args []string) error {
			if len(args) == 1 {
				return a.listThreads(cmd, api, args[0], labels)
			} else if len(labels) > 0 {
				return errors.New("--selector picks threads; leave out either it or THREAD")
			}
			return a.listRuns(cmd, api, args[0], args[1])
		}),
	}
	cmd.Flags().StringToStringVarP(&labels, "selector", "l", nil, "list only threads with these labels, as NAME=VALUE")
	a.addOutputFlag(cmd)
	return cmd
}

// allPages returns the pages of a list, the latest first.
func allPages[T any](fetch func(client.Paging) ([]T, httpapi.Page, error)) (pages [][]T, err error) {
	for paging := (client.Paging{Limit: pageSize}); ; {
		items, page, err := fetch(paging)
		if pages = append(pages, items); err != nil || !page.Truncated {
			return pages, err
		}
		paging.Before = page.Cursor
	}
}

func oldestFirst[T any](pages [][]T) []T {
	slices.Reverse(pages)
	return slices.Concat(pages...)
}

func (a *app) listThreads(cmd *cobra.Command, api *client.Client, sandbox string, labels map[string]string) error {
	pages, err := allPages(func(paging client.Paging) ([]httpapi.Thread, httpapi.Page, error) {
		list, err := api.Threads(cmd.Context(), sandbox, labels, paging)
		if err != nil {
			return nil, httpapi.Page{}, err
		}
		return list.Threads, list.Page, nil
	})
	threads := append([]httpapi.Thread{}, slices.Concat(pages...)...)
	switch {
	case err != nil:
		return err
	case a.json:
		return printJSON(cmd, httpapi.ThreadList{Threads: threads})
	case len(threads) == 0:
		cmd.PrintErrf("No threads found for Sandbox %s in namespace %s.\n", sandbox, api.Namespace)
		return nil
	}
	rows := [][]string{{"THREAD", "ACTIVE", "LAST USED", "TITLE"}}
	for _, thread := range threads {
		rows = append(rows, []string{thread.ID, strconv.FormatBool(thread.Active), age(thread.UpdatedAt), thread.Title})
	}
	return printTable(cmd, rows)
}

func allRuns(ctx context.Context, api *client.Client, sandbox, thread string) ([]httpapi.Run, error) {
	pages, err := allPages(func(paging client.Paging) ([]httpapi.Run, httpapi.Page, error) {
		list, err := api.Runs(ctx, sandbox, thread, paging)
		if err != nil {
			return nil, httpapi.Page{}, err
		}
		return list.Runs, list.Page, nil
	})
	return oldestFirst(pages), err
}

func (a *app) listRuns(cmd *cobra.Command, api *client.Client, sandbox, thread string) error {
	runs, err := allRuns(cmd.Context(), api, sandbox, thread)
	if err != nil {
		return err
	} else if a.json {
		return printJSON(cmd, httpapi.RunList{Runs: runs})
	}
	rows := [][]string{{"RUN", "STATUS", "FILES", "TOKENS", "AGE"}}
	for _, run := range runs {
		files := "-"
		if run.Changes != nil {
			files = strconv.Itoa(run.Changes.Files)
		}
		rows = append(rows, []string{run.Name, string(run.Status), files, fmt.Sprint(event.SumUsage(run.Usage).TotalTokens), age(run.StartedAt)})
	}
	return printTable(cmd, rows)
}

func age(since time.Time) string { return duration.HumanDuration(max(0, time.Since(since))) }

func printTable(cmd *cobra.Command, rows [][]string) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = terminal.OneLine(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}
