// Command runwire-pod is all that runwire runs inside an agent's pod.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"runwire.dev/runwire/sidecar"
)

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	name := filepath.Base(os.Args[0])
	var err error
	if command := agentCommands[name]; command != nil {
		stop() // a signal may end it, as it has nothing to put in order
		err = runAgentCommand(name, command, os.Args[1:])
	} else {
		err = run(ctx, os.Args[1:])
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, name+":", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	usage := errors.New("usage: runwire-pod install DIR [PROGRAM...] | sidecar FLAGS | shim FLAGS")
	if len(args) == 0 {
		return usage
	}
	var paths sidecar.Paths
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	flags.StringVar(&paths.Socket, "socket", "", "the Unix socket between the sidecar and the shim")
	flags.StringVar(&paths.Workspace, "workspace", "", "the agent's working folder")
	flags.StringVar(&paths.Home, "home", "", "the agent's HOME (sidecar)")
	flags.StringVar(&paths.Config, "config", "", "the folder with the pod's configuration (sidecar)")
	flags.StringVar(&paths.State, "state", "", "a folder of the sidecar's own (sidecar)")
	_ = flags.Parse(args[1:])
	switch {
	case args[0] == "install" && flags.NArg() >= 1:
		return install(flags.Arg(0), flags.Args()[1:])
	case args[0] == "sidecar":
		return sidecar.Run(ctx, paths)
	case args[0] == "shim":
		return runShim(ctx, paths.Socket, paths.Workspace)
	}
	return usage
}
