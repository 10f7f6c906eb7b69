package terminal

import (
	"fmt"
	"io"
	"strings"
)

// style holds the parameters of an SGR sequence.
type style string

const (
	plain      style = ""
	bold       style = "1"
	faint      style = "2"
	italic     style = "3"
	underlined style = "4"
	title      style = "1;4"
	red        style = "31"
	green      style = "32"
	yellow     style = "33"
	cyan       style = "36"
)

// maxLineRunes is the most that a block shows of one line.
const maxLineRunes = 400

// screen lays out lines, and is the only code that writes an escape sequence.
type screen struct {
	out     io.Writer
	colour  bool
	cleaner *cleaner
	// newlines counts those that the output ends with.
	newlines int
	// asking is the question that the output ends with.
	asking string
	err    error
}

func shorten(text string, maxRunes int) string {
	if short := fmt.Sprintf("%.*s", maxRunes, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

func (s *screen) block(text string, maxLines int, styleOf func(line string) style) {
	count := 0
	for line := range strings.Lines(text) {
		if count++; count <= maxLines {
			s.line(styleOf(line), "  │ ", shorten(strings.TrimSuffix(line, "\n"), maxLineRunes))
		}
	}
	if count > maxLines {
		s.line(faint, "  │ ", fmt.Sprintf("… and %d more", count-maxLines))
	}
}

func (s *screen) line(look style, mark, text string) {
	s.endLine()
	s.write(look, mark+strings.ReplaceAll(s.cleaner.whole(text), "\n", "\n  "))
	s.endLine()
}

func (s *screen) gap() { s.write(plain, "\n\n"[min(s.newlines, 2):]) }

func (s *screen) endLine() { s.write(plain, "\n"[min(s.newlines, 1):]) }

func (s *screen) write(look style, clean string) {
	if clean == "" || s.err != nil {
		return
	}
	s.asking = ""
	content := strings.TrimRight(clean, "\n")
	if content != "" {
		s.newlines = 0
	}
	s.newlines += len(clean) - len(content)
	if s.colour && look != plain {
		clean = "\x1b[" + string(look) + "m" + clean + "\x1b[0m"
	}
	_, s.err = io.WriteString(s.out, clean)
}
