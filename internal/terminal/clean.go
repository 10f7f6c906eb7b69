package terminal

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// cleaner drops escape sequences and control characters from a text that comes in pieces.
type cleaner struct {
	parser *ansi.Parser
	out    strings.Builder
}

func newCleaner() *cleaner {
	c := &cleaner{parser: ansi.NewParser()}
	c.parser.SetHandler(ansi.Handler{
		Print: func(r rune) {
			if !isActive(r) {
				c.out.WriteRune(r)
			}
		},
		Execute: func(b byte) {
			if b == '\n' || b == '\t' {
				c.out.WriteByte(b)
			}
		},
	})
	return c
}

func (c *cleaner) next(piece string) string {
	c.out.Reset()
	for _, b := range []byte(strings.ToValidUTF8(piece, "\uFFFD")) {
		if b == '\n' {
			c.parser.Reset() // a sequence that is never closed must not hide the lines after it
		}
		c.parser.Advance(b)
	}
	return c.out.String()
}

// whole cleans a text that is complete.
func (c *cleaner) whole(text string) string {
	c.parser.Reset()
	defer c.parser.Reset()
	return c.next(text)
}
