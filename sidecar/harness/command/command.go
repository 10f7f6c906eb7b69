// Package command is the harness for any program: the prompt is its input, and its output is the answer.
package command

import (
	"io"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

const name = "command"

// Driver is the command harness.
var Driver = cli.Piped(name, translate)

func translate(stdout io.Reader, turnID string, emit func(event.Event)) (harness.Result, bool, error) {
	out := cli.NewStream(name, turnID, emit)
	defer out.EndMessage()
	buffer := make([]byte, 32<<10)
	for held := 0; ; {
		n, err := stdout.Read(buffer[held:])
		read := buffer[:held+n]
		if err != nil {
			out.Text(string(read))
			return harness.Result{}, false, nil
		}
		whole := event.WholeCharacters(read)
		out.Text(string(read[:whole]))
		held = copy(buffer, read[whole:])
	}
}
