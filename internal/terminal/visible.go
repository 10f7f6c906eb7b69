package terminal

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Is reports whether a stream is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// WantsColour reports whether out is a terminal, and its user has not set NO_COLOR.
func WantsColour(out any) bool {
	return Is(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func isActive(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Visible spells out each character that a terminal would act on, but for newlines and tabs.
// It hides nothing, so it suits what a user must judge. JSON keeps its meaning.
func Visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\r':
			out.WriteString(`\r`)
		case isActive(r) && r != '\n' && r != '\t':
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// OneLine is [Visible] for a cell of a table.
func OneLine(text string) string { return Visible(strings.Join(strings.Fields(text), " ")) }
