package event

import (
	"slices"
	"strings"
)

// jsonPrefix follows the start of a JSON text, so that one that was cut short can be completed.
type jsonPrefix struct {
	closers  []byte // of the open objects and arrays
	inKey    bool   // the open object awaits a key, or its colon
	last     byte   // the last byte outside a string that was not white space
	inString bool
	escape   string // the unfinished escape in the open string
	word     string // the unfinished number or literal
}

func (p *jsonPrefix) add(text string) {
	for i := range len(text) {
		if p.inString {
			p.addToString(text[i])
		} else {
			p.addOutsideString(text[i])
		}
	}
}

func (p *jsonPrefix) addToString(c byte) {
	switch {
	case p.escape == `\` && c != 'u', len(p.escape) == len(`\u000`):
		p.escape = ""
	case p.escape != "" || c == '\\':
		p.escape += string(rune(c))
	case c == '"':
		p.inString = false
	}
}

func (p *jsonPrefix) addOutsideString(c byte) {
	word := p.word
	p.word = ""
	switch c {
	case ' ', '\t', '\r', '\n':
		return
	case '"':
		p.inString = true
	case '{':
		p.closers, p.inKey = append(p.closers, '}'), true
	case '[':
		p.closers = append(p.closers, ']')
	case '}', ']':
		p.closers, p.inKey = p.closers[:max(len(p.closers)-1, 0)], false
	case ':':
		p.inKey = false
	case ',':
		p.inKey = len(p.closers) > 0 && p.closers[len(p.closers)-1] == '}'
	default:
		p.word = word[:min(len(word), len("false"))] + string(rune(c))
	}
	p.last = c
}

func (p *jsonPrefix) completion() string {
	if p.last == 0 {
		return "{}"
	}
	var rest strings.Builder
	if p.inString {
		switch {
		case p.escape == `\`:
			rest.WriteString(`\`)
		case p.escape != "":
			rest.WriteString(`\u0000`[len(p.escape):])
		}
		rest.WriteString(`"`)
	}
	switch {
	case p.inKey && p.last == ',':
		rest.WriteString(`"":null`)
	case p.inKey && p.last == '"':
		rest.WriteString(":null")
	case p.last == ':' || p.last == ',':
		rest.WriteString("null")
	case p.word != "":
		rest.WriteString(completeWord(p.word))
	}
	for _, closer := range slices.Backward(p.closers) {
		rest.WriteByte(closer)
	}
	return rest.String()
}

func completeWord(word string) string {
	for _, literal := range []string{"true", "false", "null"} {
		if rest, ok := strings.CutPrefix(literal, word); ok {
			return rest
		}
	}
	if strings.ContainsAny(word[len(word)-1:], "+-.eE") {
		return "0"
	}
	return ""
}
