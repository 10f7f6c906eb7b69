// This program prints a run's events with nothing but a NATS client. Start it before the run.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: NATS_URL=… NATS_CREDS=FILE go run ./examples/nats NAMESPACE RUN")
	}
	if err := watch(context.Background(), "runwire.run."+os.Args[1]+"."+os.Args[2]+".*"); err != nil {
		log.Fatal(err)
	}
}

func watch(ctx context.Context, subject string) error {
	conn, err := nats.Connect(os.Getenv("NATS_URL"), nats.UserCredentials(os.Getenv("NATS_CREDS")),
		nats.MaxReconnects(-1), nats.PermissionErrOnSubscribe(true))
	if err != nil {
		return err
	}
	defer conn.Close()
	events, err := conn.SubscribeSync(subject)
	if err != nil {
		return err
	}
	if err := conn.Flush(); err != nil {
		return err
	}
	log.Println("listening on", subject)

	var event bytes.Buffer
	for last := 0; ; {
		msg, err := events.NextMsgWithContext(ctx)
		if err != nil {
			return err
		}
		// A large event comes in parts, such as 1/3, 2/3 and 3/3.
		part, parts, _ := strings.Cut(msg.Header.Get("Runwire-Part"), "/")
		if part == "" || part == "1" {
			event.Reset()
		}
		if event.Write(msg.Data); part != parts {
			continue
		}
		number, _ := strconv.Atoi(msg.Header.Get("Runwire-Seq"))
		if number <= last {
			continue
		} else if number > last+1 {
			return fmt.Errorf("events after %d were missed; …/events?after=%[1]d has them", last)
		}
		fmt.Println(number, event.String())
		if last = number; msg.Header.Get("Runwire-End") != "" {
			return nil
		}
	}
}
