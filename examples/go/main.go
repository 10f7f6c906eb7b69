// This program starts a run, prints what the agent says, and shows a diff for each file that it writes.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: RUNWIRE_URL=… RUNWIRE_TOKEN=… go run ./examples/go SANDBOX PROMPT")
	}
	if err := watch(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(event.Printable(err.Error()))
	}
}

func watch(ctx context.Context, sandbox, prompt string) error {
	c := &client.Client{URL: os.Getenv("RUNWIRE_URL"), Token: os.Getenv("RUNWIRE_TOKEN"), Namespace: os.Getenv("RUNWIRE_NAMESPACE")}
	run, err := c.Start(ctx, client.Request{Sandbox: sandbox, Prompt: prompt})
	if err != nil {
		return err
	}
	hooks := client.FileHooks{OnFile: func(file client.File) error {
		diff, err := file.Diff(ctx)
		if errors.Is(err, fs.ErrNotExist) {
			return nil // git ignores it, or it is gone again
		}
		fmt.Print(event.Printable(diff))
		return err
	}}
	for e, err := range run.EventsWithHooks(ctx, hooks) {
		if err != nil {
			return err
		}
		switch e := e.(type) {
		case *event.TextMessageContent:
			fmt.Print(event.Printable(e.Delta))
		case *event.TextMessageEnd:
			fmt.Println()
		case *event.ToolCallStart:
			fmt.Printf("[%s]\n", event.Printable(e.ToolCallName))
		case *event.RunError:
			return e
		}
	}
	return nil
}
