// Command runwire-code runs code mode's TypeScript in the agent's container. It is apart from
// runwire-pod so that only the pods that use it have to load and copy a compiler and an interpreter.
package main

import (
	"flag"
	"os"

	"runwire.dev/runwire/sidecar/codemode/runner"
)

func main() {
	memory := flag.Int64("memory", 128<<20, "how many bytes a piece of code may hold")
	flag.Parse()
	runner.Serve(os.Stdin, os.Stdout, *memory)
}
