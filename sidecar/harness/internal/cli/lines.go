package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// MaxLineBytes is how much of a line is kept whole. Past it, the line's JSON strings are cut.
	MaxLineBytes = 16 << 20
	// lateStringBytes is how much is kept of each string past MaxLineBytes: enough for any id.
	lateStringBytes = 1 << 10
	// lateBytes is the room for all that follows MaxLineBytes. A line that needs more is dropped.
	lateBytes = 1 << 20
)

// Lines reads a program's output line by line, in bounded memory.
type Lines struct {
	reader *bufio.Reader
}

// NewLines returns a reader of r's lines.
func NewLines(r io.Reader) *Lines { return &Lines{bufio.NewReaderSize(r, 64<<10)} }

// Next returns the next line without its surrounding space, or false at the end.
// The line is good until the next call.
func (l *Lines) Next() ([]byte, bool) {
	line, err := l.reader.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		var long longLine
		for long.add(line); errors.Is(err, bufio.ErrBufferFull); long.add(line) {
			line, err = l.reader.ReadSlice('\n')
		}
		line = long.bytes()
	}
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), err == nil || len(line) > 0
}

// NextObject returns the next line that starts a JSON object, skipping stray log lines.
// The error is [ErrEnded].
func (l *Lines) NextObject() (gjson.Result, error) {
	for {
		line, ok := l.Next()
		if !ok {
			return gjson.Result{}, ErrEnded
		}
		// Server-sent events put the same objects after a field name.
		line = bytes.TrimPrefix(line, []byte("data: "))
		if len(line) > 0 && line[0] == '{' {
			return gjson.ParseBytes(line), nil
		}
	}
}

// longLine gathers a line of JSON. It cuts strings rather than the line, so that a huge tool
// result still says which call it answers.
type longLine struct {
	full [][]byte // pieces, since growing one slice would take several times the memory
	last []byte
	size int

	inString bool
	escape   int // bytes left of an escape; -1 straight after the backslash
	length   int // of the current string
	cut      int // bytes left out of the current string
}

func (l *longLine) add(piece []byte) {
	if l.size > MaxLineBytes+lateBytes {
		return
	}
	for _, c := range piece {
		if l.keeps(c) {
			l.last = append(l.last, c)
		}
	}
	l.full, l.size, l.last = append(l.full, bytes.Clone(l.last)), l.size+len(l.last), l.last[:0]
}

func (l *longLine) keeps(c byte) bool {
	if !l.inString {
		l.inString, l.length = c == '"', 0
		return true
	}
	atCharacter := l.escape == 0 && utf8.RuneStart(c)
	switch {
	case l.escape < 0 && c == 'u':
		l.escape = 4
	case l.escape < 0:
		l.escape = 0
	case l.escape > 0:
		l.escape--
	case c == '\\':
		l.escape = -1
	case c == '"':
		if l.cut > 0 {
			l.last = fmt.Appendf(l.last, `\n[%d more bytes were cut]`, l.cut)
		}
		l.inString, l.cut = false, 0
		return true
	}
	l.length++
	if l.cut > 0 || atCharacter && l.size >= MaxLineBytes && l.length > lateStringBytes {
		l.cut++
	}
	return l.cut == 0
}

func (l *longLine) bytes() []byte {
	if l.size > MaxLineBytes+lateBytes {
		return fmt.Appendf(nil, "[a line of more than %d MiB]", MaxLineBytes>>20)
	}
	return bytes.Join(l.full, nil)
}
