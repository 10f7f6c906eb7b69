package event

import (
	"regexp"
	"strings"
	"unicode"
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
