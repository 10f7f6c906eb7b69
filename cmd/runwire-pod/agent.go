package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/sidecar/emit"
	"runwire.dev/runwire/sidecar/harness"
)

// agentCommand takes a name and a JSON text, which may be empty.
type agentCommand func(name string, value []byte) error

// agentCommands are links to this program on the agent's PATH.
var agentCommands = map[string]agentCommand{"runwire-emit": sendEvent, "runwire-tool": callTool}

func runAgentCommand(program string, command agentCommand, args []string) (err error) {
	if len(args) == 0 || len(args) > 2 || args[0] == "-h" || args[0] == "--help" {
		return fmt.Errorf("usage: %s NAME [JSON], or - in place of JSON to read it from standard input", program)
	}
	var value []byte
	if len(args) == 2 {
		value = []byte(args[1])
	}
	if string(value) == "-" {
		if value, err = io.ReadAll(io.LimitReader(os.Stdin, bridge.MaxMessageBytes)); err != nil {
			return err
		}
	}
	return command(args[0], value)
}

func sendEvent(name string, value []byte) error {
	socket := os.Getenv(emit.Variable)
	if socket == "" {
		return fmt.Errorf("%s is not set; this works only in an agent's container, with that variable kept", emit.Variable)
	}
	return emit.Send(socket, name, value)
}

func callTool(name string, args []byte) error {
	endpoint := harness.Bridge{URL: os.Getenv(harness.URLVariable), Authorization: os.Getenv(harness.AuthorizationVariable)}
	if endpoint.URL == "" {
		return errors.New("no tool is on offer; this works under the command, ag-ui and acp harnesses, when the Sandbox or the run has tools. " + bridge.UnlistedHint)
	}
	text, err := bridge.CallTool(context.Background(), endpoint, name, args)
	if err == nil {
		_, err = fmt.Println(text)
	}
	return err
}
