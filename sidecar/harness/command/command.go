// Package command is the harness for any program: the prompt is its input, and its output is the answer.
package command

import (
	"io"
	"unicode/utf8"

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
		whole := wholeCharacters(read)
		out.Text(string(read[:whole]))
		held = copy(buffer, read[whole:])
	}
}

// wholeCharacters returns the length of b without a character that is cut off at its end.
func wholeCharacters(b []byte) int {
	for i := max(0, len(b)-utf8.UTFMax+1); i < len(b); i++ {
		if !utf8.FullRune(b[i:]) {
			return i
		}
	}
	return len(b)
}
