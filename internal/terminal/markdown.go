package terminal

import (
	"regexp"
	"strings"
)

// maxSpanBytes is how much text waits for the end of a span before its marker is taken for text.
const maxSpanBytes = 300

var (
	// undecided matches a start of a line that may yet become one of the forms below.
	undecided = regexp.MustCompile("^[ \t#>*+`~-]*$")
	fence     = regexp.MustCompile("^ *(```+|~~~+)")
	heading   = regexp.MustCompile(`^#{1,6} +`)
	bullet    = regexp.MustCompile(`^( *)[*+-] `)
	quote     = regexp.MustCompile(`^> ?`)
	link      = regexp.MustCompile(`^\[([^\]]+)\]\(([^)\s]+)\)`)
	spans     = []struct {
		*regexp.Regexp
		look style
	}{
		{regexp.MustCompile("^`([^`]+)`"), cyan},
		{regexp.MustCompile(`^\*\*([^*\s][^*]*)\*\*`), bold},
		{regexp.MustCompile(`^\*(\pL(?:[^*]*[^*\s])?)\*`), italic},
	}
)

// markdown styles clean text while it streams. Renderers need a whole document, and this holds
// back only an open span. Tables and all else stay as they were written.
type markdown struct {
	write   func(style, string)
	pending string
	// fence opened the code block that the text is in.
	fence string
	// Once started, the line has its look, and literal says that it has no spans.
	started, literal bool
	look             style
}

func (m *markdown) add(text string) {
	for line := range strings.Lines(text) {
		content, complete := strings.CutSuffix(line, "\n")
		m.pending += content
		if m.advance(complete); complete {
			m.write(plain, "\n")
			m.started = false
		}
	}
}

// end shows what was held back, and is ready for another message.
func (m *markdown) end() {
	m.advance(true)
	*m = markdown{write: m.write}
}

func (m *markdown) advance(complete bool) {
	if !m.started {
		if !complete && len(m.pending) < maxSpanBytes && undecided.MatchString(m.pending) {
			return
		}
		m.startLine()
	}
	for m.pending != "" {
		next := strings.IndexAny(m.pending, "`*[")
		if next < 0 || m.literal {
			next = len(m.pending)
		}
		if next == 0 {
			if m.span() {
				continue
			} else if !complete && len(m.pending) < maxSpanBytes {
				return
			}
			next = 1
		}
		m.write(m.look, m.pending[:next])
		m.pending = m.pending[next:]
	}
}

func (m *markdown) startLine() {
	m.started, m.literal, m.look = true, false, plain
	if marks := fence.FindStringSubmatch(m.pending); marks != nil && strings.HasPrefix(marks[1], m.fence) {
		m.literal, m.look = true, faint
		if m.fence == "" {
			m.fence = marks[1]
		} else {
			m.fence = ""
		}
		return
	}
	switch {
	case m.fence != "":
		m.literal, m.look = true, cyan
	case heading.MatchString(m.pending):
		m.pending, m.look = heading.ReplaceAllString(m.pending, ""), title
	case bullet.MatchString(m.pending):
		m.pending = bullet.ReplaceAllString(m.pending, "$1• ")
	case quote.MatchString(m.pending):
		m.pending, m.look = quote.ReplaceAllString(m.pending, "▎ "), italic
	}
}

// span shows the span that the pending text starts with, if it is whole.
func (m *markdown) span() bool {
	window := m.pending[:min(len(m.pending), maxSpanBytes)]
	for _, span := range spans {
		if parts := span.FindStringSubmatch(window); parts != nil {
			m.write(span.look, parts[1])
			m.pending = m.pending[len(parts[0]):]
			return true
		}
	}
	parts := link.FindStringSubmatch(window)
	if parts != nil {
		m.write(underlined, parts[1])
		m.write(faint, " ("+parts[2]+")")
		m.pending = m.pending[len(parts[0]):]
	}
	return parts != nil
}
