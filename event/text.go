package event

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var colours = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")

// Printable returns an agent's text without anything that a terminal would act on.
// Newlines and tabs stay.
func Printable(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colours.ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// WholeCharacters returns the length of b without a character that is cut off at its end.
func WholeCharacters(b []byte) int {
	for i := max(0, len(b)-utf8.UTFMax+1); i < len(b); i++ {
		if !utf8.FullRune(b[i:]) {
			return i
		}
	}
	return len(b)
}

// Abridge cuts a text of more than maxBytes between two characters, and marks the cut with "…".
func Abridge(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
